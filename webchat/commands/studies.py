"""The commands for a study as a whole."""

from pathlib import Path

import click

import webchat
from analysis.commands.options import FOLDER
from webchat.commands.common import in_a_study, note
from webchat.commands.rehearsing import rehearse

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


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
@click.argument("folder", type=FOLDER, default="demo-study")
@host_option
@port_option
def demo(folder: Path, host: str, port: int) -> None:
    """Make a study and an open batch if they are missing, and serve them."""
    if not (folder / "study.toml").exists():
        webchat.init_study(folder, error_rate=0.15)  # a newcomer's first chat should mostly be understood
    with webchat.open_batches(folder) as batches:
        existing = batches.summary()
        if not any(row["status"] == "open" for row in existing):
            batches.new(f"demo-{len(existing) + 1}" if existing else "demo", webchat.Terms(places=1000, tasks=1))
    note(f"Open the workers' link and do a task. Then: crowdstage report {folder}")
    webchat.serve(folder, host, port, click.echo)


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
