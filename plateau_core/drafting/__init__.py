"""A first plan, drafted from what a repository already has. A draft runs nothing. Internal."""
