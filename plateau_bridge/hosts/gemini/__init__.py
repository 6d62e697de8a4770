"""All that knows Gemini CLI: its payloads, chat logs, settings and flags. Internal."""

NAME = "gemini"
