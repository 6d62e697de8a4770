"""What runs inside the agent's hooks. Every module here keeps its imports light. Internal."""
