"""Plans: their rows, the one parser, drafts, and what approval binds. Internal."""
