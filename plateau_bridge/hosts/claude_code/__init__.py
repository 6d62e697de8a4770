"""All that knows Claude Code: its payloads, transcripts, settings and flags. Internal."""

NAME = "claude"
