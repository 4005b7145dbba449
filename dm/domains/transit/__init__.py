"""Trips by public transport: timetable, router, places, and the words for them."""
