"""Handoffs: what a fresh session is told, and how it gets there. Internal."""
