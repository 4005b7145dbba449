"""Intervals, tests and power for outcomes that come in clusters: several from each worker.

Nothing here knows of logs or dialogues. docs/statistics.md gives the formulas, and docs/figures.md their checks.
"""
