"""Rehearsals: simulated workers do a study, in a log of their own."""
