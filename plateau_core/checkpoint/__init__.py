"""Checkpoints: a task's position, kept in its own INDEX.md and current-state.md. Internal."""
