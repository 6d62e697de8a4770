"""Standing checks: approving one, and what they last said of a session."""
