"""The ways into the store: hooks, transcripts and Plateau's own index. Internal."""
