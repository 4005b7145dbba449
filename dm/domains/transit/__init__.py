"""Trips by public transport. Start at `city`, which joins the parts:

    gtfs/ -> timetable -> routing/ -> planner    feeds, to journeys, to offers
    places/ -> language/                         names, to a turn understood and a reply worded
    weather/                                     the asides

`trips` is the domain without a timetable, which is all that simulation needs.
"""
