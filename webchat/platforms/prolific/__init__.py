"""Prolific, through its API."""
