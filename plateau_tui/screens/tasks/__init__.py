"""The task picker."""
