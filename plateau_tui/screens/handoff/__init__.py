"""Checkpoint, handoff and resume."""
