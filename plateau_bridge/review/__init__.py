"""Reviewing work: its diff, the turns that made it, and its evidence."""
