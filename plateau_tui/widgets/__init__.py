"""Widgets that panes, screens and dialogs share. Internal."""
