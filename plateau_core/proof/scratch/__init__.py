"""A throwaway copy of a project that runs as the project does, and leaves it untouched."""
