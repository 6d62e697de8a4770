"""What the agent learned, why it made each call, and what it gets back after a compaction."""
