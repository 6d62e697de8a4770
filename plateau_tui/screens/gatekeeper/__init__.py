"""Arming the gatekeeper, and blocking or closing the task."""
