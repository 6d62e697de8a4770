"""Settings: what can be set, and where each effective value came from. On the hook path.

Internal.
"""
