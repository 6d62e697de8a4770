"""What keys do. Every module here that has an `ACTIONS` list joins the action table. Internal."""
