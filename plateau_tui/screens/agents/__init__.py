"""The live agents, and going to one that waits."""
