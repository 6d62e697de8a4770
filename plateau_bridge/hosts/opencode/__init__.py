"""All that knows OpenCode: its plugin hooks, database, settings and flags. Internal."""

NAME = "opencode"
