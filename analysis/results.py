"""Counted dialogues and their verdicts, from a log or from a CSV of outcomes."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from analysis.log import COUNTED, Log
from dm.errors import InputError

CSV_COLUMNS = ("dialogue", "worker", "condition", "stage", "success")
MAX_CSV_BYTES = 200 * 2**20
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_SEPARATORS = ",;\t|"
_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t", "success"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "f", "failure"], False
)
_ZERO_DECIMALS = re.compile(r"[.,]0+$")


class Verdicts(NamedTuple):
    success: bool
    answer_right: bool | None = None
    opinion: bool | None = None


@dataclass
class Result:
    worker: str
    condition: str
    stages: dict[int, Verdicts] = field(default_factory=dict)

    def passed(self, stage: int) -> bool:
        """A stage that was never reached is a failure."""
        return stage in self.stages and self.stages[stage].success


def from_log(log: Log) -> list[Result]:
    results: dict[int, Result] = {}
    for dialogue, worker, condition, stage, success, *others in log.execute(
        "select id, worker, condition, stage, success, answer_right, opinion"
        f" from dialogues join stages on stages.dialogue = id where {COUNTED}"
    ):
        verdicts = Verdicts(bool(success), *(None if verdict is None else bool(verdict) for verdict in others))
        results.setdefault(dialogue, Result(worker, condition)).stages[stage] = verdicts
    return list(results.values())


def from_csv(path: Path) -> list[Result]:
    results: dict[tuple[str, str, str], Result] = {}
    first_rows: list[str] = []
    spellings: dict[str, str] = {}
    for where, (dialogue, worker, condition, stage, success) in _csv_rows(path):
        number = re.fullmatch(r"(?:stage ?)?(\d{1,3})", _ZERO_DECIMALS.sub("", _folded(stage)))
        if not number:
            raise InputError(f"{where}: stage is {stage!r}. Number the stages 1, 2, 3.")
        if (passed := _TRUTH.get(_ZERO_DECIMALS.sub("", _folded(success)))) is None:
            raise InputError(f"{where}: success is {success!r}. Write 1 or 0, true or false, or yes or no.")
        worker, condition = _folded(worker), spellings.setdefault(_folded(condition), condition)
        if (key := (_folded(dialogue), worker, condition)) not in results:
            results[key] = Result(worker, condition)
            first_rows.append(where)
        if int(number[1]) in results[key].stages:
            raise InputError(f"{where}: dialogue {dialogue!r} has stage {number[1]} twice. Remove one of the rows.")
        results[key].stages[int(number[1])] = Verdicts(passed)

    # A slip in one row would otherwise split its dialogue in two, and count the missing stages as failures.
    first_stage = min((min(result.stages) for result in results.values()), default=None)
    for where, (key, result) in zip(first_rows, results.items(), strict=True):
        if first_stage not in result.stages:
            raise InputError(
                f"{where}: dialogue {key[0]!r} has no stage {first_stage} with this worker and condition. "
                "Add that row, or spell all three the same way in each of the dialogue's rows."
            )
    return list(results.values())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _csv_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The five cells of each row below the header, and where that row is."""
    if path.stat().st_size > MAX_CSV_BYTES:
        raise InputError(f"{path} is over {MAX_CSV_BYTES >> 20} MB. Keep only the columns {', '.join(CSV_COLUMNS)}.")
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
        above, separator, header = _find_header(path, lines)
        columns = [header.index(name) for name in CSV_COLUMNS]
        reader = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True, strict=False)
        for row in reader:
            where = f"{path}, line {above + 1 + reader.line_num}"
            cells = [_unescaped(row[column].strip()) if column < len(row) else "" for column in columns]
            if not any(cells) or tuple(map(str.lower, cells)) == CSV_COLUMNS:
                continue
            if "" in cells:
                raise InputError(f"{where}: {CSV_COLUMNS[cells.index('')]} is empty. Fill it in, or remove the row.")
            yield where, cells
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Look for a quote that is never closed.") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header may sit below a title, and use any of the usual separators."""
    closest: set[str] = set()
    for number, line in enumerate(lines[:50]):
        for separator in _SEPARATORS:
            header = [
                cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            if twice := [name for name in CSV_COLUMNS if header.count(name) > 1]:
                raise InputError(f"{path}, line {number + 1}: two columns are called {twice[0]}. Rename one.")
            closest = max(closest, set(CSV_COLUMNS) & set(header), key=len)
            if len(closest) == len(CSV_COLUMNS):
                return number, separator, header
    missing = ", ".join(name for name in CSV_COLUMNS if name not in closest)
    raise InputError(f"{path}: no column for {missing}. The header must name {', '.join(CSV_COLUMNS)}.")


def _unescaped(cell: str) -> str:
    """Undo the apostrophe with which `export` keeps a spreadsheet from running a cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
