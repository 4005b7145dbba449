"""Injected recognition errors."""
