"""The files that judge the work, pinned at approval. Internal."""
