"""Agent sessions: receipts, memory, hooks and handoffs. Internal."""
