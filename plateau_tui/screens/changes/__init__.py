"""Reviewing what changed."""
