"""The commands for a study as a whole."""

from pathlib import Path

import click

import webchat
from analysis.commands.options import FOLDER
from webchat.commands.common import host_option, in_a_study, note, port_option
from webchat.commands.demo import demo
from webchat.commands.rehearsing import rehearse


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--domain", default="transit", show_default=True, help="transit, travel, a folder, or module:name.")
def init(folder: Path, domain: str) -> None:
    """Start a study: write a commented study.toml.

    \b
    crowdstage init my-study
    """
    click.echo(webchat.init_study(folder, domain))
    note(f"Edit it, and try it on simulated workers: crowdstage rehearse {folder}")
    note(f"Then, for people: crowdstage batch new first --study {folder} --places 10 --tasks 2")


@click.command()
@click.argument("folder", type=FOLDER)
@host_option
@port_option
@click.option("--public-url", default="", help="Where workers reach the server, if it is behind a proxy.")
def serve(folder: Path, host: str, port: int, public_url: str) -> None:
    """Serve a study to workers, and print its links.

    \b
    crowdstage serve my-study --public-url https://lab.example.org/chat
    """
    webchat.serve(folder, host, port, click.echo, public_url)


@click.command()
@click.argument("worker")
@click.confirmation_option(prompt="Erase all that this worker typed, and unlearn it? This cannot be undone.")
@in_a_study
def forget(batches: "webchat.Batches", worker: str) -> None:
    """Erase a worker's data from the log and from what was learnt. Their ID and pay stay in the ledger.

    \b
    crowdstage forget ann --study my-study
    """
    dialogues = webchat.forget(batches.log, worker, batches.are_in_use())
    note(f"Erased {dialogues} dialogue(s) of {worker}. Backups, exports and saved policies are yours to clear.")
    if batches.log.setting(webchat.UNSCRUBBED):
        note("Workers are chatting, so the server will rewrite the file, to clear old copies, once they are done.")


COMMANDS = [init, serve, demo, rehearse, forget]
