"""Findings that need no run: what the diff alone shows."""
