"""One row of figures for each session and agent, which outlives pruning. Internal."""
