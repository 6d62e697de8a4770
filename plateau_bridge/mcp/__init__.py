"""`plateau mcp`. Only `server` imports the SDK, which is an optional extra. Internal."""
