"""Tasks in either layout: their state, and what people and agents do to them. Internal."""
