"""What memory gave the agent."""
