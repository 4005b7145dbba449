"""A fixed list of tasks, from a CSV with a row for each goal."""

import logging
import re
import unicodedata
from datetime import datetime
from pathlib import Path

from dateutil.parser import parse

from analysis.progress import tracked
from dm.chance import stream
from dm.errors import InputError, suggest
from dm.files import MB
from dm.files.sheets import name_key, read_sheet, require_distinct
from dm.pipeline.acts import Item
from dm.slot_domain import SlotDomain
from dm.slots import TASK, Query
from simulator.metadata.schema import Metadata, StagePlan
from simulator.tasks import matching
from simulator.tasks.task import Stage, Task

MAX_ROWS, LARGEST_FILE = 2000, 2 * MB
LONGEST_CELL = 500  # characters, as in a chat
OWN_COLUMNS = ("task", "now", "ask", "notes")

_NOTES = re.compile(r"(?i)(note|comment|remark)s?")
_TIME = re.compile(r"(?i)(?<![\d:./-])(\d\d?)(?:[:.,;h](\d\d)(?::\d\d)?|h\b)(?![\d/]|[.-]\d)")
_DAY_AND_TIME = re.compile(r"(?i)(.*?)(?<![\d:])(\d\d?(?::\d\d)? ?[ap]\.?m\b\.?|\d\d?:\d\d)(?:Z|[+-]\d\d:?\d\d)?(.*)")
_MONTH = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_FRACTION = re.compile(r"0?[.,]\d+|\d+[.,]\d")  # a spreadsheet's 0.375 for 9:00, or its 9.3 for 9.30

Cells = dict[str, str]


class TaskList:
    """Reads a task list against a domain, and refuses a mistake with its line."""

    def __init__(self, path: Path, domain: SlotDomain, metadata: Metadata) -> None:
        self.path, self.domain, self.metadata = path, domain, metadata
        self.slots = {name: slot for name, slot in domain.ontology.every_slot.items() if name != TASK}
        self.days = sorted({domain.draw_clock(stream(0, "task list", draw)) for draw in range(50)})
        self._values: dict[str, dict[str, str]] = {}

    def read(self) -> list[Task]:
        """Read the tasks, and check that each has an answer."""
        names = [*OWN_COLUMNS, *self.slots]
        keys = set(map(name_key, names))
        header, rows = read_sheet(self.path, lambda cell: name_key(cell) in keys, LARGEST_FILE)
        if not 0 < len(rows) <= MAX_ROWS:
            raise InputError(f"{self.path} has {len(rows)} rows below its header. Give it from 1 to {MAX_ROWS}.")
        header = ["notes" if _NOTES.fullmatch(name) and name_key(name) not in keys else name for name in header]
        columns = [_one_of(names, name, f"{self.path}: the column") for name in header]
        require_distinct(self.path, [column for column in columns if column != "notes"])
        tasks: dict[str, list[tuple[str, Cells]]] = {}
        name = ""
        for line, row in rows:
            cells = {column: cell for column, cell in zip(columns, row, strict=True) if cell}
            name = cells.get("task", name) if "task" in columns else str(line)  # a blank continues the task above
            tasks.setdefault(_key(name), []).append((f"{self.path}, line {line}", cells))
        return [self._task(rows) for rows in tracked(tasks.values(), len(tasks), "Checking the task list")]

    def _task(self, rows: list[tuple[str, Cells]]) -> Task:
        plans = [(name, self.metadata.stages[name]) for name in self.metadata.task.stages]
        where, cells = rows[0]
        if len(rows) != len(goals := [name for name, plan in plans if plan.goal]):
            raise InputError(
                f"{where}: this task has {len(rows)} row(s), but needs one for each of: {', '.join(goals)}. "
                "Give a task's rows the same name in a column called task, or change `stages` in study.toml."
            )
        now = self._clock(where, cells.get("now", "8:00"))
        left = iter(rows)
        stages = []
        for name, plan in plans:
            if plan.goal:
                where, cells = next(left)
                stages.append(Stage(name, self._goal(where, cells, plan, now), kind=plan.goal))
            else:
                stages.append(Stage(name, ask=self._details(where, cells, plan)))
        return Task(now, tuple(stages), self.metadata.task.turn_limit)

    def _clock(self, where: str, written: str) -> datetime:
        """Read the story's weekday and time, and put them on a day that the domain knows."""
        try:
            if not (match := _DAY_AND_TIME.fullmatch(_with_colons(written))) or re.search(r"\d[.,]$", match[1]):
                raise ValueError("no time of day")
            day = f"{match[1]} {match[3]}"
            if _FRACTION.fullmatch(written) or (re.fullmatch(r"\D*\d+\D*", day) and not _MONTH.search(day)):
                raise ValueError("a stray number")
            default = self.days[0].replace(minute=0)
            moment = parse(f"{day} {match[2]}", default=default, ignoretz=True)
            swapped = parse(f"{day} {match[2]}", default=default, ignoretz=True, dayfirst=not re.match(r"\d{4}", day))
        except (ValueError, OverflowError):
            raise InputError(
                f"{where}: now is {written!r:.60}. Write a day and a time, such as Tuesday 8:10 am."
            ) from None
        if swapped.weekday() != moment.weekday():
            raise InputError(
                f"{where}: now is {written!r:.60}, which may be a {moment:%A} or a {swapped:%A}. Say which."
            )
        if not (days := [day for day in self.days if day.weekday() == moment.weekday()]):
            known = ", ".join(dict.fromkeys(f"{day:%A}" for day in self.days))
            raise InputError(f"{where}: this domain has no stories on a {moment:%A}. Choose from: {known}.")
        return days[0].replace(hour=moment.hour, minute=moment.minute)

    def _goal(self, where: str, cells: Cells, plan: StagePlan, now: datetime) -> Query:
        ontology, fixed = self.domain.ontology, self.metadata.goals[plan.goal].fixed
        given = {slot: self._value(where, slot, cells[slot], now) for slot in self.slots if slot in cells}
        aside = ontology.asides.get(fixed.get(TASK, ""))
        if missing := [slot for slot in (aside or ontology).required if slot not in given | fixed]:
            raise InputError(f"{where}: {missing[0]} is empty. Fill it in.")
        goal = fixed | given
        query = {slot: value for slot, value in goal.items() if slot != TASK}
        if not given or not (aside or matching.meets(query, self.domain.look_up(query, now), self.domain, now)):
            raise InputError(f"{where}: this goal has no answer in the domain's data. Change it, or remove the task.")
        return goal

    def _value(self, where: str, slot: str, cell: str, now: datetime) -> str:
        """Read a slot's value as the domain writes it, or else as its SLU understands it."""
        if slot not in self._values:
            self._values[slot] = {_key(value): value for value in self.slots[slot].values}
        if len(cell) > LONGEST_CELL:
            raise InputError(f"{where}: {slot} has over {LONGEST_CELL} characters. Look for a missing quote.")
        if exact := self._values[slot].get(_key(cell)):
            return exact
        is_a_time = _key("09:00") in self._values[slot]
        spoken = _with_colons(cell) if is_a_time else re.sub(r"(?<=\d:\d\d):00\b", "", cell)  # spreadsheets add seconds
        items, spans = self.domain.understand_with_spans(spoken, [Item("request", slot)], now)
        values = [item.value for item in items if item.act == "inform" and item.slot == slot and item.value]
        if len(values) != 1 or self.domain.is_ambiguous(slot, values[0]):
            raise InputError(f"{where}: {slot} is {cell!r}, which is not one thing that the domain knows. Correct it.")
        if is_a_time:
            unread = spoken[: spans[0].start] + spoken[spans[0].end :] if spans else ""
            if _FRACTION.fullmatch(cell) or len(items) > 1 or re.search(r"\d", unread):
                raise InputError(f"{where}: {slot} is {cell!r}. Write only a time, such as 9:30 am or 21:30.")
            if re.fullmatch(r"\d:\d\d", spoken) and values[0] != f"0{spoken}":  # a spreadsheet drops the 0 of 09:00
                logging.getLogger(__name__).warning(
                    f"Note: {where}: {slot} {cell} is read as {values[0]}, the next such time. Or write {spoken} am."
                )
        return values[0]

    def _details(self, where: str, cells: Cells, plan: StagePlan) -> tuple[str, ...]:
        asked = filter(None, map(str.strip, re.split("[,;]", cells.get("ask", ""))))
        details = [_one_of(list(self.domain.ontology.requestable), name, f"{where}: the detail") for name in asked]
        return tuple(dict.fromkeys(details) or plan.among[: plan.ask])


def _with_colons(text: str) -> str:
    """Write 8.10, 8,10, 8h10 and 8:10:00 as 8:10."""
    return _TIME.sub(lambda time: f"{time[1]}:{time[2] or '00'}", unicodedata.normalize("NFKC", text))


def _one_of(names: list[str], written: str, what: str) -> str:
    for name in names:
        if name_key(name) == name_key(written):
            return name
    raise InputError(f"{what} {written!r:.60} is unknown. {suggest(written, names)}")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold())
