"""The Signal pane."""
