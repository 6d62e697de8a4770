"""Registering the hooks with the host, and checking that they work. Internal."""
