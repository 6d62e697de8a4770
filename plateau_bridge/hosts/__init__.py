"""The coding agents that we sit beside, one folder each. Internal."""
