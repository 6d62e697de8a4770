"""The line that Claude Code shows under its prompt. Internal."""
