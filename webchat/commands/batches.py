"""Making batches, and opening and closing them."""

from typing import Any

import click

import webchat
from simulator.commands import json_option
from webchat.commands.common import Money, in_a_study, note, show


@click.command()
@click.argument("name")
@click.option("--places", default=20, show_default=True, help="How many workers.")
@click.option("--tasks", default=3, show_default=True, help="How many tasks each does.")
@click.option("--reward", type=Money(), help="A worker's pay for all the tasks.  [default: from pay_per_task]")
@click.option("--minutes", type=click.IntRange(1, 1000), help="How long that takes.  [default: one a stage and survey]")
@click.option("--at-once", type=click.IntRange(1, 10**6), help="The most who may work at the same time.")
@click.option("--pilot", is_flag=True, help="Paid, but not learnt from, and left out of the report.")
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
    note(f"Add ?{parameter}=ID for each worker. The link works while `crowdstage serve {batches.folder}` runs.")


@click.command("list")
@json_option
@in_a_study
def list_batches(batches: "webchat.Batches", as_json: bool) -> None:
    """Show how far each batch has got."""
    show(batches.summary(), as_json)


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


def _status_command(verb: str, status: str, summary: str) -> click.Command:
    @click.command(verb, help=summary)
    @click.argument("name")
    @in_a_study
    def command(batches: "webchat.Batches", name: str) -> None:
        webchat.change_status(batches, name, status)
        note(f"Batch {name} is {status}.")

    return command


COMMANDS = [
    new,
    list_batches,
    workers,
    reissue,
    _status_command("pause", "paused", "Take no new workers for now. Those under way can finish."),
    _status_command("resume", "open", "Take new workers again."),
    _status_command("close", "closed", "Take no more workers. Those under way can finish."),
]
