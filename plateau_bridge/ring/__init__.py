"""The private ring: ledger rows and promoted entries, shared through a git remote. Internal."""
