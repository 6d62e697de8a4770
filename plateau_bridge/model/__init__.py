"""What any agent session is made of, in no host's words. Internal."""
