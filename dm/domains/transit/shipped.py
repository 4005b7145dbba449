"""The CSV tables that ship in `data/`."""

import csv
from pathlib import Path

DATA = Path(__file__).parent / "data"


def shipped_rows(name: str) -> list[dict[str, str]]:
    """Read one of the tables, as a dictionary for each row."""
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def other_names(row: dict[str, str]) -> tuple[str, ...]:
    """The names in a row's `also` column."""
    return tuple(filter(None, row["also"].split(";")))
