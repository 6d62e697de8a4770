"""Reading shell command lines. Internal."""
