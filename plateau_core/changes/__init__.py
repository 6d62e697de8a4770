"""What changed in the content, and a person's review of it. Internal."""
