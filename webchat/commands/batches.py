"""Making batches, and opening and closing them."""

from typing import Any

import click

import webchat
from dm.errors import command_line
from simulator.commands import json_option
from webchat.commands.common import Money, in_a_study, note, note_budget, note_loose_ends, show
from webchat.pay.money import shown


@click.command()
@click.argument("name")
@click.option("--places", default=20, show_default=True, help="How many workers.")
@click.option("--tasks", default=3, show_default=True, help="How many tasks each does.")
@click.option("--reward", type=Money(), help="A worker's pay for all the tasks.  [default: from pay_per_task]")
@click.option("--budget", type=Money(), help="The most that workers can earn.  [default: the rewards, plus a quarter]")
@click.option("--minutes", type=click.IntRange(1, 1000), help="How long that takes.  [default: one a stage and survey]")
@click.option("--at-once", type=click.IntRange(1, 10**6), help="The most who may work at the same time.")
@click.option("--pilot", is_flag=True, help="Paid, but not learnt from, and left out of the report.")
@click.option("--stop-early", is_flag=True, help="Close it once its always-valid comparisons are decided.")
@click.option("--id-parameter", help="The link's parameter that holds the worker's ID, if it is not `worker`.")
@click.option("--return-url", help="Where finishers go. It may hold {code}, {worker} and the link's {parameters}.")
@in_a_study
def new(batches: "webchat.Batches", name: str, **terms: Any) -> None:
    """Open a batch, and print the workers' link.

    \b
    crowdstage batch new first --study my-study --places 10 --tasks 2 --reward 1.60
    """
    batches.new(name, webchat.Terms(**terms))
    click.echo(webchat.link_to(batches.log, name))
    parameter = terms["id_parameter"] or "worker"
    note(f"The link works while `{command_line('serve', batches.folder)}` runs.")
    note(f"To know who is who, add ?{parameter}=ID for each worker.")
    note_budget(batches, name)


@click.command()
@click.argument("name")
@click.argument("total", metavar="[SUM]", type=Money(), required=False)
@in_a_study
def budget(batches: "webchat.Batches", name: str, total: int | None) -> None:
    """Show a batch's budget, or set it to SUM. A newcomer is admitted only if their whole reward is left in it.

    \b
    crowdstage batch budget first 80 --study my-study
    """
    if total is not None:
        batches.set_budget(name, total)
    if not batches.get(name)["reward"]:
        note(f"Batch {name} pays no reward, so no budget limits it.")
    note_budget(batches, name)


@click.command("list")
@json_option
@in_a_study
def list_batches(batches: "webchat.Batches", as_json: bool) -> None:
    """Show how far each batch has got."""
    rows = batches.summary()
    show(rows if as_json else list(map(_readable, rows)), as_json)
    for warning in filter(None, (row["warning"] for row in rows)):
        note(warning)


@click.command()
@click.argument("name")
@json_option
@in_a_study
def workers(batches: "webchat.Batches", name: str, as_json: bool) -> None:
    """Show a batch's workers and their completion codes."""
    show(batches.workers(name), as_json)


@click.command()
@click.argument("name")
@click.argument("worker")
@in_a_study
def reissue(batches: "webchat.Batches", name: str, worker: str) -> None:
    """Print a new resume link for a worker who has lost theirs."""
    click.echo(batches.reissue(name, worker))


def _readable(summary: dict[str, Any]) -> dict[str, Any]:
    sums = {key: shown(summary[key], summary["currency"]) for key in ("budget", "budget_left")}
    return {key: cell for key, cell in summary.items() if key not in ("currency", "out_of_budget", "warning")} | sums


def _status_command(verb: str, status: str, summary: str) -> click.Command:
    @click.command(verb, help=summary)
    @click.argument("name")
    @in_a_study
    def command(batches: "webchat.Batches", name: str) -> None:
        webchat.change_status(batches, name, status)
        note(f"Batch {name} is {status}.")
        note_loose_ends(batches, name)

    return command


COMMANDS = [
    new,
    budget,
    list_batches,
    workers,
    reissue,
    _status_command("pause", "paused", "Take no new workers for now. Those under way can finish."),
    _status_command("resume", "open", "Take new workers again."),
    _status_command("close", "closed", "Take no more workers. Those under way can finish."),
]
