"""One folder for each feature; `plateau_tui.registry` lists them. Internal."""
