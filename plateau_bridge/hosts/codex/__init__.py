"""Everything that knows OpenAI's Codex CLI."""

NAME = "codex"
