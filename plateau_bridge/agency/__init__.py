"""Runs with a host as their worker. Internal."""
