"""Runs with Claude Code as their worker. Internal."""
