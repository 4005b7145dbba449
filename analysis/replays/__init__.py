"""A log played again: its lessons through a learner, and its turns through the SLU."""
