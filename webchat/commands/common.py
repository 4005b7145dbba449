"""The options, tables and confirmation that these commands share."""

import json
from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

import webchat
from analysis.commands.options import FOLDER, Command
from analysis.files.spreadsheets import as_csv
from analysis.progress import showing_progress
from analysis.views.text import printable
from webchat.pay.money import cents, shown, units

Rows = Sequence[dict[str, Any]]


class Money(click.ParamType[int]):
    name = "sum"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return cents(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


workers_argument = click.argument("workers", nargs=-1)
minimum_option = click.option(
    "--minimum", type=Money(), help="Top up to this hourly pay.  [default: the study's minimum_hourly]"
)
confirm_option = click.option(
    "--confirm", "agreed", type=Money(), help="For scripts: go ahead without asking, if the total is exactly this."
)


def in_a_study(command: Command) -> Command:
    """Adds --study, and passes its batches as the first argument."""

    @click.option("--study", type=FOLDER, default=".", show_default=True, help="The study's folder.")
    @wraps(command)
    def with_batches(study: Path, **arguments: Any) -> None:
        with showing_progress(), webchat.open_batches(study) as batches:
            command(batches, **arguments)

    return with_batches


def confirm_spending(what: str, total: int, currency: str, agreed: int | None) -> None:
    question = f"{what}: {shown(total, currency)}."
    if agreed is None:
        click.confirm(f"{question} Go ahead?", abort=True, err=True)
    elif agreed != total:
        raise click.BadParameter(f"the total is {units(total)}, not {units(agreed)}.", param_hint="--confirm")
    else:
        note(question)


def note(text: str) -> None:
    click.echo(text, err=True)


def show(rows: Rows, as_json: bool = False, err: bool = False, if_empty: str = "None.") -> None:
    from tabulate import tabulate  # too slow an import for every command to pay

    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        cells = [{key: printable("" if cell is None else str(cell)) for key, cell in row.items()} for row in rows]
        click.echo(tabulate(cells, "keys", disable_numparse=True) or if_empty, err=err)


def show_csv(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    click.echo(as_csv([header, *rows]).encode(), nl=False)
