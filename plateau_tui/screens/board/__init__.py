"""The board: every session on the machine, and those of the other worktrees."""
