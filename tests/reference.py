"""A plain connection scan over a GTFS feed's own text, to check the importer and the router against.

It shares nothing with them but the rules for walking in docs/transit.md.
"""

import csv
import io
import math
import zipfile
from bisect import bisect_left
from collections import defaultdict
from datetime import timedelta
from itertools import pairwise

DAY = 86400


def metres(one, other):
    def position(point):
        lat, lon = map(math.radians, point)
        return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)

    return 6_371_000 * math.dist(position(one), position(other))


def seconds(text):
    hours, minutes, rest = map(int, text.split(":"))
    return 3600 * hours + 60 * minutes + rest


class Reference:
    def __init__(self, path, day):
        self.archive = zipfile.ZipFile(path)
        self.stops = {row["stop_id"]: row for row in self.rows("stops.txt")}
        self.hops = sorted(self.all_hops(day))
        used = sorted({stop for hop in self.hops for stop in hop[4:6]})
        self.points = {key: (float(self.stops[key]["stop_lat"]), float(self.stops[key]["stop_lon"])) for key in used}
        self.changes = self.all_changes()

    def rows(self, name):
        for member in self.archive.namelist():
            if member.rpartition("/")[2] == name:
                yield from csv.DictReader(io.TextIOWrapper(self.archive.open(member), "utf-8-sig"))

    def services(self, day):
        text, weekday = f"{day:%Y%m%d}", f"{day:%A}".lower()
        weekly = self.rows("calendar.txt")
        on = {
            row["service_id"] for row in weekly if row[weekday] == "1" and row["start_date"] <= text <= row["end_date"]
        }
        for row in self.rows("calendar_dates.txt"):
            if row["date"] == text:
                (on.add if row["exception_type"] == "1" else on.discard)(row["service_id"])
        return on

    def all_hops(self, day):
        """(leaves, arrives, run, number, from, to, may board, may alight) on `day` and the days around it."""
        running = {DAY * step: self.services(day + timedelta(days=step)) for step in (-1, 0, 1)}
        shifts = {
            row["trip_id"]: [shift for shift, services in running.items() if row["service_id"] in services]
            for row in self.rows("trips.txt")
        }
        calls, repeats = defaultdict(list), defaultdict(list)
        for row in self.rows("stop_times.txt"):
            if shifts[row["trip_id"]]:
                calls[row["trip_id"]].append(row)
        for row in self.rows("frequencies.txt"):
            repeats[row["trip_id"]] += range(
                seconds(row["start_time"]), seconds(row["end_time"]), int(row["headway_secs"])
            )
        for trip, rows in calls.items():
            rows.sort(key=lambda row: int(row["stop_sequence"]))
            times = self.times(rows)
            offsets = [start - times[0][1] for start in repeats[trip]] or [0]
            for shift in (shift + offset for shift in shifts[trip] for offset in offsets):
                for n, (here, there) in enumerate(pairwise(rows)):
                    allowed = here.get("pickup_type") != "1", there.get("drop_off_type") != "1"
                    moves = times[n][1] + shift, times[n + 1][0] + shift
                    yield *moves, (trip, shift), n, here["stop_id"], there["stop_id"], *allowed

    def times(self, rows):
        """Each call's arrival and departure, with blank ones spaced evenly."""
        times = {}
        for n, row in enumerate(rows):
            if given := [seconds(row[name]) for name in ("arrival_time", "departure_time") if row[name]]:
                times[n] = given[0], given[-1]
        for a, b in pairwise(sorted(times)):
            for n in range(a + 1, b):
                times[n] = (times[a][1] + (times[b][0] - times[a][1]) * (n - a) // (b - a),) * 2
        return times

    def all_changes(self):
        changes, platforms = defaultdict(dict), defaultdict(list)
        for key, point in self.points.items():
            platforms[key].append(key)
            platforms[self.stops[key].get("parent_station")].append(key)
            for other, there in self.points.items():
                if abs(point[0] - there[0]) < 0.003 and (walk := metres(point, there)) <= 300:
                    changes[key][other] = 60 + int(walk)
        for rule in self.rows("transfers.txt"):
            if any(rule.get(f"{end}_{kind}_id") for end in ("from", "to") for kind in ("route", "trip")):
                continue
            for here in platforms[rule["from_stop_id"]]:
                for there in platforms[rule["to_stop_id"]]:
                    walk = int(metres(self.points[here], self.points[there]))
                    least = {"1": walk, "3": math.inf}.get(rule["transfer_type"], 60 + walk)
                    changes[here][there] = int(rule["min_transfer_time"]) if rule["transfer_type"] == "2" else least
        return changes

    def walks(self, point):
        return {key: int(walk) for key, there in self.points.items() if (walk := metres(point, there)) <= 1100}

    def earliest_arrival(self, origin, destination, start):
        """In seconds after the day's midnight, within a day of `start`, between two points over 1.6 km apart."""
        ready = defaultdict(lambda: math.inf, {key: start + walk for key, walk in self.walks(origin).items()})
        exits, aboard, best = self.walks(destination), set(), start + DAY
        for leaves, arrives, run, _, here, there, boards, alights in self.hops[bisect_left(self.hops, (start,)) :]:
            if leaves >= best:
                break
            if run in aboard or (boards and ready[here] <= leaves):
                aboard.add(run)
                if alights:
                    best = min(best, arrives + exits.get(there, math.inf))
                    for other, change in self.changes[there].items():
                        ready[other] = min(ready[other], arrives + change)
        return best if best < start + DAY else None
