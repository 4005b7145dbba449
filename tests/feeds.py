"""A small GTFS feed to bend in tests: a bus along five stops, a night train, and a ferry every half hour."""

import zipfile

TOWN = {
    "agency.txt": "agency_name,agency_timezone\nTown,Europe/London\n",
    "stops.txt": """stop_id,stop_name,stop_lat,stop_lon
007,Ash Gate,51.00,0.0
7,Birch Mill,51.03,0.0
c,Cedar Cross,51.06,0.0
d,Dock Head,51.09,0.0
d2,Dock Pier,51.091,0.0
e,Elm Isle,51.15,0.0
""",
    "routes.txt": "route_id,route_short_name,route_long_name,route_type\nb,12,,3\nt,,Owl Line,109\nf,F1,,4\n",
    "trips.txt": "route_id,service_id,trip_id,trip_headsign\nb,week,b1,Docks\nb,week,b2,Docks\n"
    "t,week,t1,\nf,week,f1,\n",
    "calendar.txt": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
    "week,1,1,1,1,1,0,0,20270301,20270430\n",
    "calendar_dates.txt": "service_id,date,exception_type\nweek,20270310,2\nweek,20270328,1\n",
    "frequencies.txt": "trip_id,start_time,end_time,headway_secs\nf1,08:00:00,12:00:00,1800\n",
    "stop_times.txt": """trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type
b1,08:00:00,08:00:00,007,1,0
b1,,,7,2,0
b1,08:20:00,08:21:00,c,3,1
b1,08:30:00,08:30:00,d,10,0
b2,09:00:00,09:00:00,007,1,0
b2,09:10:00,09:10:00,7,2,0
b2,09:20:00,09:21:00,c,3,0
b2,09:30:00,09:30:00,d,10,0
t1,23:50:00,23:50:00,007,1,0
t1,24:10:00,24:10:00,c,2,0
t1,24:25:00,24:25:00,d,3,0
f1,00:00:00,00:00:00,d2,1,0
f1,00:15:00,00:15:00,e,2,0
""",
}


def write_feed(path, tables=TOWN, folder="", encoding="utf-8", compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, text in tables.items():
            if text is not None:
                archive.writestr(folder + name, text.encode(encoding))
    return path
