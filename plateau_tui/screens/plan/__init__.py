"""Drafting, editing and approving a plan."""
