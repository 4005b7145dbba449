"""Checking a platform's export against the log: who handed in which code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.log.batches import Batch, prolific_study
from analysis.log.database import Log, Row, timestamp
from analysis.log.visits import (
    ended_visits,
)
from dm.errors import InputError, suggest
from dm.files import MB, too_large
from dm.files.sheets import Sheet, read_sheet
from webchat.platforms.links import way_back

LARGEST_FILE = 20 * MB
GUEST = "guest-"  # an ID that the page made up, which no platform knows
_NOBODY = re.compile(r"(?i)((grand )?totals?|sum)?\W*")  # in place of an ID, in a sheet's last rows
_ID_HEADER = re.compile(r"(worker|participant|contributor|user|student|prolific) ?p?(id)?|pid|survey code")
_CODE_HEADER = re.compile(r".*(?<!country )(?<!zip )(?<!post)(?<!postal )code")


class Claim(NamedTuple):
    line: int | None
    worker: str
    code: str
    result: str  # ok, partial, missing, wrong, shared, repeated or not_submitted
    note: str = ""


def check_results(
    log: Log, batches: list[Batch], path: Path, id_column: str | None = None, code_column: str | None = None
) -> list[Claim]:
    """A claim for each row, and one for each worker who has a code that no row accounts for."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise too_large(path, LARGEST_FILE)
    visits: list[Row] = [
        {**visit, "given": way_back(log, batch, visit)[0]}
        for batch in batches
        for visit in ended_visits(log, batch["name"])
    ]
    issued, sheet = _Issued(visits), read_sheet(path)
    codes_at = _column(path, sheet, code_column, _CODE_HEADER, lambda cell: bool(issued.holders(cell)))
    ids_at = _column(path, sheet, id_column, _ID_HEADER, lambda cell: bool(issued.visits_of(cell)), besides=codes_at)
    if codes_at is None:
        raise InputError(f"{path}: no column holds completion codes. Name it with --code-column.")
    rows = [(line, "" if ids_at is None else cells[ids_at], cells[codes_at]) for line, cells in sheet.rows]
    rows = [(line, who, code) for line, who, code in rows if ids_at is None or code or not _NOBODY.fullmatch(who)]
    claims = list(issued.judge(rows))
    _record(log, [visit for visit in issued.submitted.values() if not prolific_study(log, visit["batch"])])
    named = {_id(worker) for _, worker, _ in rows}
    posted = {visit["batch"] for visit in issued.submitted.values()} or {batch["name"] for batch in batches}
    absent = [v for v in visits if v["batch"] in posted and v["id"] not in issued.submitted]
    return claims + [
        Claim(None, visit["worker"], "", "not_submitted", f"{_work(visit)}, but is not in this file")
        for visit in absent
        if _id(visit["worker"]) not in named
    ]


def _record(log: Log, submitted: list[Row]) -> None:
    """Not for a batch on Prolific, whose submissions `sync` keeps."""
    rows = [(visit["worker"], visit["batch"], visit["code"], timestamp()) for visit in submitted]
    with log.transaction():
        log.conn.executemany(
            "replace into submissions (worker, batch, code, seen_at, status) values (?, ?, ?, ?, 'SUBMITTED')", rows
        )


class _Issued:
    """The codes that were given out."""

    def __init__(self, visits: list[Row]) -> None:
        self._by_code: dict[str, list[Row]] = {}
        self._by_worker: dict[str, list[Row]] = {}
        self.submitted: dict[int, Row] = {}
        for visit in visits:
            self._by_code.setdefault(visit["given"], []).append(visit)
            self._by_worker.setdefault(_id(visit["worker"]), []).append(visit)

    def holders(self, cell: str) -> list[Row]:
        """People paste a code in any case, with spaces in it or words around it."""
        readings = [re.sub(r"[\W_]", "", cell), *re.findall(r"\w+", cell)]
        return next(filter(None, (self._by_code.get(reading.upper()) for reading in readings)), [])

    def visits_of(self, worker: str) -> list[Row]:
        return self._by_worker.get(_id(worker), [])

    def judge(self, rows: list[tuple[int, str, str]]) -> Iterator[Claim]:
        claimants = {
            (_id(worker) or line, held[0]["given"]) for line, worker, cell in rows if (held := self.holders(cell))
        }
        people_by_code = Counter(code for _, code in claimants)
        for line, worker, cell in rows:
            yield Claim(line, worker, cell, *self._result(worker, cell, people_by_code))

    def _result(self, worker: str, cell: str, people_by_code: Counter[str]) -> tuple[str, str]:
        holders, theirs = self.holders(cell), self.visits_of(worker)
        here = _work(theirs[-1]) if theirs else "did no work under this ID"
        if not holders:
            return "wrong" if cell else "missing", here
        visit = next((visit for visit in theirs if visit["given"] == holders[0]["given"]), None)
        if visit is None:
            # Where either side has no ID, the code is the only proof, and it is good for one person.
            is_anonymous = not worker or (holders[0]["worker"].startswith(GUEST) and not theirs)
            if not is_anonymous:
                return "shared", f"the code was given to {holders[0]['worker']}; this worker {here}"
            if (people := people_by_code[holders[0]["given"]]) > 1:
                return "shared", f"{people} people handed in the code of {holders[0]['worker']}"
            visit = holders[0]
        if visit["id"] in self.submitted:
            return "repeated", "an earlier row has the same worker and code"
        self.submitted[visit["id"]] = visit
        return ("ok", "") if visit["status"] == "done" else ("partial", _work(visit))


def _column(
    path: Path,
    sheet: Sheet,
    named: str | None,
    usual_header: re.Pattern[str],
    is_known: Callable[[str], bool],
    besides: int | None = None,
) -> int | None:
    """The one that is `named`; or else the one with the most values that we know; or else by its header."""
    headers = [_header(name) for name in sheet.header]
    if named:
        if _header(named) not in headers:
            raise InputError(f"{path} has no column {named!r}. {suggest(named, sheet.header)}")
        return headers.index(_header(named))
    scores = {
        at: (sum(is_known(cells[at]) for _, cells in sheet.rows), bool(usual_header.fullmatch(header)))
        for at, header in enumerate(headers)
        if at != besides
    }
    return max((at for at in scores if any(scores[at])), key=scores.__getitem__, default=None)


def _work(visit: Row) -> str:
    return "finished here" if visit["status"] == "done" else f"did part of the work ({visit['status']})"


def _header(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _id(worker: str) -> str:
    """As it is after a spreadsheet or a typist has been at it."""
    folded = worker.strip().casefold()
    return number[1].lstrip("0") or "0" if (number := re.fullmatch(r"(\d+)(\.0+)?", folded)) else folded
