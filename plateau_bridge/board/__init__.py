"""Every session on the machine, from transcripts alone. It writes nothing into a project."""
