"""What the system can talk about."""
