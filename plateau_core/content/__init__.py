"""The content of a worktree: the bytes that a gate result belongs to. Internal."""
