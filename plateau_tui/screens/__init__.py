"""Full screens. Each is imported when it is first opened. Internal."""
