"""Importing GTFS feeds: a module for each part of the format, and `merging` to make one timetable of them."""

from dm.domains.transit.gtfs.merging import import_feeds

__all__ = ["import_feeds"]
