"""`crowdstage demo`: a small study, and one page that takes a newcomer through it. Start at `running.py`."""
