"""A table, and its forms: text, Markdown, LaTeX, CSV and a data frame. In each, a user's text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from analysis.files.spreadsheets import as_csv
from analysis.views.latex import as_latex
from analysis.views.text import printable, wrapped

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.")  # what could begin markup or a link
_LONG = 40  # characters: a column with a longer cell is prose, and wraps


class Number(NamedTuple):
    """A cell that reads as `text`, and that is a number, perhaps with an interval, in a CSV."""

    text: str
    value: float | None
    interval: tuple[float | None, float | None] | None = None

    def __str__(self) -> str:
        return self.text


TableCell = str | int | Number


@dataclass(frozen=True)
class ReportTable:
    """One of the report's tables."""

    name: str  # of its files
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    pools_all: bool = False  # whether it is of every dialogue that counts, and not only of those that are analysed
    is_repeat: bool = False  # whether another table already says as much: if so, it is exported but not shown
    stamp: str = ""  # says that the results are simulated, in each form that is read away from the report

    def as_text(self) -> str:
        """Lay it out for a terminal."""
        header, *rows = self._texts()
        widths = [70 if is_prose else None for is_prose in self._prose()]
        grid = tabulate(rows, header, disable_numparse=True, maxcolwidths=widths)
        return f"{printable(self.title)}\n{wrapped(self.caption)}\n\n{grid}"

    def as_markdown(self) -> str:
        """Write it as GitHub's Markdown."""
        header, *rows = [list(map(_markdown, row)) for row in self._texts()]
        grid = tabulate(rows, header, "github", disable_numparse=True)
        return f"**{_markdown(self.title)}.** {_markdown(self._stamped)}\n\n{grid}\n"

    def as_latex(self) -> str:
        """Write it as LaTeX, which needs the package booktabs."""
        header, *rows = self._texts()
        return as_latex(self.name, printable(f"{self.title}. {self._stamped}"), header, rows)

    def as_csv(self) -> str:
        """Write `as_frame` as CSV."""
        frame = self.as_frame().astype(object)
        return as_csv([frame.columns, *frame.where(frame.notna(), "").to_numpy()])

    def as_frame(self) -> pd.DataFrame:
        """Give its values. Rates are fractions, and an interval's ends have columns of their own."""
        records = []
        for row in self.rows:
            record: dict[str, object] = {}
            for heading, cell in zip(self.header, row, strict=True):
                record[heading] = cell.value if isinstance(cell, Number) else cell
                if isinstance(cell, Number) and cell.interval:
                    record[f"{heading}: low"], record[f"{heading}: high"] = cell.interval
            records.append(record | ({"Simulated": True} if self.stamp else {}))
        return pd.DataFrame(records)

    @property
    def _stamped(self) -> str:
        return f"{self.stamp} {self.caption}".strip()

    def _texts(self) -> list[list[str]]:
        return [[printable(str(cell)) for cell in row] for row in [self.header, *self.rows]]

    def _prose(self) -> list[bool]:
        return [max(map(len, column)) > _LONG for column in zip(*self._texts(), strict=True)]


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))
