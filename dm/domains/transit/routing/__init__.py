"""Finding journeys on a timetable. Start at `router`."""
