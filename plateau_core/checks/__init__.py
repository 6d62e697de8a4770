"""Standing checks: commands that must pass before a session that edited may stop. Internal."""
