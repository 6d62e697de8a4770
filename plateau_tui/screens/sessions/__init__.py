"""Importing sessions, and picking the one on screen."""
