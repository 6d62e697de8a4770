"""The shared-memory screen."""
