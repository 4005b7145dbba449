"""Tasks: what a user is asked to do, and how its goals are drawn."""
