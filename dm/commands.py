"""The commands `route` and `timetable import`."""

import json
import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import click

import dm

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
CLOCK = click.DateTime(["%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M %p", "%I%p"])
DATE = click.DateTime(["%Y-%m-%d"])

timetable_option = click.option("--timetable", type=FILE, help="A file from `timetable import`.  [default: New York]")


@click.command()
@click.option("--from", "origin", required=True, help="A stop, street corner, landmark, or lat,lon.")
@click.option("--to", "destination", required=True, help="Likewise.")
@click.option("--depart", type=CLOCK, metavar="HH:MM", help="Leave at this time or later.")
@click.option("--arrive", type=CLOCK, metavar="HH:MM", help="Arrive by this time.")
@click.option("--day", default="tuesday", show_default=True, help="A weekday, or YYYY-MM-DD.")
@click.option(
    "--vehicle",
    type=click.Choice(["bus", "subway", "train", "ferry", "any"], case_sensitive=False),
    default="any",
)
@timetable_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a list.")
def route(
    origin: str,
    destination: str,
    depart: datetime | None,
    arrive: datetime | None,
    day: str,
    vehicle: str,
    timetable: Path | None,
    as_json: bool,
) -> None:
    """Find a journey in a timetable. Exits 1 if there is none.

    \b
    crowdstage route --from "Union Square" --to "Yankee Stadium" --depart 08:10 --day tuesday
    """
    when = depart or arrive
    if not when or (depart and arrive):
        raise click.UsageError("Give one of --depart HH:MM and --arrive HH:MM.")
    city = dm.load_city(timetable)
    journey = dm.route(city, origin, destination, day, when.time(), bool(arrive), vehicle)
    lines = [
        f"{leg['departure'][11:16]}-{leg['arrival'][11:16]}  {leg['mode']:6} {leg['route'] or '':5} "
        f"{leg['from']} -> {leg['to']}{' (stay aboard)' if leg.get('in_seat') else ''}"
        for leg in journey["legs"]
    ]
    click.echo(json.dumps(journey, indent=2) if as_json else "\n".join(lines) or "No route within 24 hours.")
    if not as_json and city.timetable.credit:
        click.echo(city.timetable.credit, err=True)
    sys.exit(0 if lines else 1)


@click.group()
def timetable() -> None:
    """Make a timetable from GTFS feeds."""


@timetable.command("import")
@click.argument("feeds", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--start", type=DATE, help="The first day to keep.  [default: the whole calendar]")
@click.option("--end", type=DATE, help="The last day to keep.")
@click.option("--repeat-weekly", is_flag=True, help="Let one week stand for every other.")
@click.option("--credit", default="", help="The publisher's credit, shown to workers.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1251. Windows-1252 needs no option.")
def import_feeds(
    feeds: tuple[Path, ...],
    out: Path,
    start: datetime | None,
    end: datetime | None,
    repeat_weekly: bool,
    credit: str,
    encoding: str,
) -> None:
    """Turn GTFS feeds, as zip files or folders, into one compact timetable.

    \b
    crowdstage timetable import subway.zip buses.zip --out city.npz
    """
    try:
        "text".encode(encoding)
    except LookupError:
        raise click.BadParameter(
            f"{encoding!r} is unknown. Try cp1251 or shift-jis.", param_hint="--encoding"
        ) from None
    if out.resolve() in [feed.resolve() for feed in feeds]:
        raise dm.InputError(f"--out {out} would overwrite a feed. Choose another file.")
    first, last = (moment.date() if moment else None for moment in (start, end))
    if first and last and last < first:
        raise dm.InputError(f"--end {last} is before --start {first}. Swap them.")
    notes: list[str] = []
    tell = partial(click.echo, err=True)
    table = dm.import_feeds(
        feeds,
        first,
        last,
        repeats_weekly=repeat_weekly,
        credit=credit,
        encoding=encoding,
        note=notes.append,
        progress=tell,
    )
    tell(f"Writing {out}")
    table.save(out)
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    summary = f"{len(table.stop_name):,} stops and {table.trip_count:,} trips"
    click.echo(f"Wrote {out}: {summary}, from {table.days[0]} to {table.days[-1]}.", err=True)


COMMANDS = [route, timetable]
