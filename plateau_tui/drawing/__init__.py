"""Charts and graphs as characters. Pure: no widget, no file. Internal."""
