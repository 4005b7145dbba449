"""Simulated workers on a real server."""
