"""The main screen, and the keys that belong to no other feature."""
