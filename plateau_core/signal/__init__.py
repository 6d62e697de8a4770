"""The signal: the small, re-checked state that work carries from step to step. Internal."""
