"""The only place that knows Claude Code's payloads, transcripts, settings and flags. Internal."""
