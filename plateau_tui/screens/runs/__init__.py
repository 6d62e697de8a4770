"""Runs of workers, and other worktrees."""
