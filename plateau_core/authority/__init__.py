"""The authority record: what a person did, kept outside the repository. Internal."""
