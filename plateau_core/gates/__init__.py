"""Running gates, and what a run leaves behind. Internal."""
