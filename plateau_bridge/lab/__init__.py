"""The lab: whether any of this helps, measured on the sessions at hand. Internal."""
