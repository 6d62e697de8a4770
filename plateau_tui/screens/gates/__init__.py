"""The Gates pane, and running gates."""
