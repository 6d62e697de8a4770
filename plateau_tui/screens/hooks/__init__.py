"""Installing the hooks, and their health."""
