"""Plans: their rows, the one parser, and what approval binds. Internal."""
