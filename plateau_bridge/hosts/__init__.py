"""The coding agents that we work beside: a folder each, reached through `registry`. Internal."""
