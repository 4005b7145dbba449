"""Where a feed's vehicles stop, and how people change there: stops.txt and transfers.txt."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from dm.domains.transit.geography import Point, metres_between
from dm.domains.transit.gtfs.feed import BLANK, Feed, FeedTable, whole_number
from dm.domains.transit.ragged import Ints
from dm.domains.transit.routing.footpaths import CHANGE_METRES, CHANGE_SECONDS, METRES_A_SECOND, NO_TRANSFER
from dm.files.grids import visible

_NARROWING = ("from_route_id", "to_route_id", "from_trip_id", "to_trip_id")
_RECOMMENDED, _TIMED, _TAKES_TIME, _IMPOSSIBLE, IN_SEAT, MUST_ALIGHT = range(6)


class Stop(NamedTuple):
    """A place where vehicles call. Platforms that are alike in all of these fields are one stop."""

    name: str
    point: Point
    station: str  # the name of its parent station, if it has one
    ruled_as: str  # its id in transfers.txt, if any, which keeps it apart from another platform at the same spot


def read_stops(feed: Feed) -> FeedTable:
    """Read stops.txt."""
    return feed.table("stops.txt", "stop_id stop_name stop_lat stop_lon", "parent_station").unique("stop_id")


def called_at(stops: FeedTable, used: Ints, rules: FeedTable) -> dict[int, Stop]:
    """Describe the stops in the `used` rows. A platform with no name or position has its station's."""
    rows = stops.rows_by("stop_id")
    parent = stops.column("parent_station", lambda key: rows.get(key, BLANK) if key else BLANK)[used]
    names, is_placed = stops.column("stop_name", _as_typed), stops.column("stop_lat", bool)
    placed = stops.only(np.where(is_placed[used] | (parent == BLANK), used, parent))
    points = zip(
        placed.column("stop_lat", lambda text: _degrees(text, 90), "a latitude").tolist(),
        placed.column("stop_lon", lambda text: _degrees(text, 180), "a longitude").tolist(),
        strict=True,
    )
    stations = np.where(parent == BLANK, "", names[parent])
    stops.only(used).note((names[used] == "") & (stations == ""), "the stop has no name, so its stop_id stands in")
    keys, parents = stops.column("stop_id"), stops.column("parent_station")
    ruled = {*rules.column("from_stop_id"), *rules.column("to_stop_id")}
    ruled_as = [next(filter(ruled.__contains__, (keys[row], parents[row])), "") for row in used]
    return {
        row: Stop(str(names[row] or station or keys[row]), point, str(station), key)
        for row, point, station, key in zip(used.tolist(), points, stations, ruled_as, strict=True)
    }


def transfers(rules: FeedTable, stops: FeedTable, called: dict[int, Stop]) -> Iterator[tuple[Stop, Stop, int]]:
    """Yield the seconds that a change takes, where the feed has something to say. A later one outranks an earlier."""
    keys, parents = stops.column("stop_id"), stops.column("parent_station")
    platforms = defaultdict(list)
    for row, stop in called.items():
        for key in filter(None, (keys[row], parents[row])):
            platforms[key].append(stop)
    for siblings in platforms.values():
        for here, there in permutations(siblings, 2):
            if metres_between(here.point, there.point) > CHANGE_METRES:  # nearer ones are a walk apart anyway
                yield here, there, _seconds(_RECOMMENDED, BLANK, here, there)

    stations = set(parents)
    listed = zip(
        *map(rules.column, ("from_stop_id", "to_stop_id")),
        transfer_types(rules),
        rules.column("min_transfer_time", _least_seconds, "a number of seconds"),
        strict=True,
    )
    for origin, target, kind, least in sorted(listed, key=lambda rule: -len(stations.intersection(rule[:2]))):
        for here, there in product(platforms[origin], platforms[target]):
            yield here, there, _seconds(kind, least, here, there)


def read_rules(feed: Feed) -> FeedTable:
    """Read transfers.txt."""
    columns = " ".join(["from_stop_id to_stop_id min_transfer_time", *_NARROWING])
    return feed.table("transfers.txt", "transfer_type", columns, may_be_absent=True)


def transfer_types(rules: FeedTable) -> Ints:
    """Read each rule's `transfer_type`."""
    return rules.column("transfer_type", lambda text: range(6).index(whole_number(text or "0")), "from 0 to 5")


def between_stops(rules: FeedTable, stops: FeedTable) -> FeedTable:
    """Keep the rules that hold for every trip."""
    known = stops.rows_by("stop_id")
    rules = rules.only(transfer_types(rules) < IN_SEAT)
    narrow = np.any([rules.column(name, bool) for name in _NARROWING], axis=0)
    rules = rules.without(narrow, "the rule is for particular routes or trips")
    ends = [rules.column(name, known.__contains__) for name in ("from_stop_id", "to_stop_id")]
    return rules.without(~np.all(ends, axis=0), "the rule names a stop that is not in stops.txt")


def _seconds(kind: int, least: int, here: Stop, there: Stop) -> int:
    if kind == _IMPOSSIBLE:
        return NO_TRANSFER
    if least != BLANK and (least or kind == _TAKES_TIME):
        return int(least)
    walk = int(metres_between(here.point, there.point) / METRES_A_SECOND)
    return walk if kind == _TIMED else walk + CHANGE_SECONDS


def _as_typed(name: str) -> str:
    return visible(name).replace("\N{NO-BREAK SPACE}", " ")


def _least_seconds(text: str) -> int:
    return range(24 * 3600).index(whole_number(text)) if text else BLANK


def _degrees(text: str, limit: int) -> float:
    if not abs(value := float(text)) <= limit:
        raise ValueError(text)
    return value
