"""PlanGate's task folders: reading them as they are, and writing its approvals. Internal."""
