"""The options, tables and confirmation that these commands share."""

import json
from collections.abc import Mapping, Sequence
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

Rows = Sequence[Mapping[str, Any]]


class Money(click.ParamType[int]):
    """An option that is written in units, and read as cents."""

    name = "sum"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        """Read the sum, or fail with how to write it."""
        try:
            return cents(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
workers_argument = click.argument("workers", nargs=-1)
minimum_option = click.option(
    "--minimum", type=Money(), help="Top up to this hourly pay.  [default: the study's minimum_hourly]"
)
confirm_option = click.option(
    "--confirm", "agreed", type=Money(), help="For scripts: go ahead without asking, if the total is exactly this."
)


def in_a_study(command: Command) -> Command:
    """Add --study to a command, and pass it that study's batches as its first argument."""

    @click.option("--study", type=FOLDER, default=".", show_default=True, help="The study's folder.")
    @wraps(command)
    def with_batches(study: Path, **arguments: Any) -> None:
        with showing_progress(), webchat.open_batches(study) as batches:
            command(batches, **arguments)

    return with_batches


def confirm_spending(what: str, total: int, currency: str, agreed: int | None) -> None:
    """Show a total, and stop unless the researcher agrees to it, at the prompt or by --confirm."""
    question = f"{what}: {shown(total, currency)}."
    if agreed is None:
        click.confirm(f"{question} Go ahead?", abort=True, err=True)
    elif agreed != total:
        raise click.BadParameter(f"the total is {units(total)}, not {units(agreed)}.", param_hint="--confirm")
    else:
        note(question)


def note_budget(batches: "webchat.Batches", name: str) -> None:
    """Say where a batch's budget stands, and warn if it will not fill the batch."""
    budget = webchat.budget_of(batches.log, batch := batches.get(name))
    if batch["reward"] or budget.total:
        total = shown(budget.total, batch["currency"])
        left = shown(budget.left, batch["currency"])
        note(f"Budget: {total}, with {left} left. Top-ups, bonuses and fees are outside it.")
    if warning := budget.warning(batches.folder):
        note(warning)


def note_loose_ends(batches: "webchat.Batches", name: str) -> None:
    """Name what a list of payments leaves out: work under way, payments in doubt, and a budget that has run out."""
    batch = batches.get(name)
    if under_way := webchat.work_under_way(batches.log, batch):
        note(f"{len(under_way)} worker(s) of batch {name} are still under way:")
        show_under_way(under_way, batch["currency"])
        note(f"To settle that now, even with no server: {batches.command('end', name)}")
    if in_doubt := [payment for payment in webchat.Ledger(batches.log, name).in_doubt() if not payment.is_approval]:
        note(
            f"{len(in_doubt)} earlier bonus(es) are in doubt, and are not sent again: those of "
            f"{printable(', '.join(payment.worker for payment in in_doubt))}. See `{batches.command('sync', name)}`."
        )
    if warning := webchat.budget_of(batches.log, batch).warning(batches.folder):
        note(warning)


def show_under_way(under_way: Sequence["webchat.WorkUnderWay"], currency: str) -> None:
    """Print work under way, on standard error."""
    rows = [{"worker": w.worker, "earned so far": shown(w.earned, currency), "progress": w.progress} for w in under_way]
    show(rows, err=True)


def note(text: str) -> None:
    """Print a message on standard error."""
    click.echo(text, err=True)


def show(rows: Rows, as_json: bool = False, err: bool = False, if_empty: str = "None.") -> None:
    """Print rows as a table, or as JSON."""
    from tabulate import tabulate  # too slow an import for every command to pay

    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        cells = [{key: printable("" if cell is None else str(cell)) for key, cell in row.items()} for row in rows]
        click.echo(tabulate(cells, "keys", disable_numparse=True) or if_empty, err=err)


def show_csv(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows as CSV in UTF-8."""
    click.echo(as_csv([header, *rows]).encode(), nl=False)
