"""The four panes. Every `Pane` defined in a module here joins the main screen. Internal."""
