"""`init`, `batch`, `serve` and `demo`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import webchat
from simulator.commands import json_option, progress, users_option

FOLDER = click.Path(file_okay=False, path_type=Path)
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000

study_option = click.option("--study", type=FOLDER, default=".", show_default=True, help="The study's folder.")
host_option = click.option("--host", default=DEFAULT_HOST, show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--domain", default="transit", show_default=True, help="transit, travel, or a domain's folder.")
def init(folder: Path, domain: str) -> None:
    """Start a study: write a commented study.toml.

    \b
    crowdstage init my-study
    """
    click.echo(webchat.init_study(folder, domain))
    click.echo(f"Edit it, then: crowdstage batch new pilot --study {folder} --places 10 --tasks 2", err=True)


@click.command()
@click.argument("folder", type=FOLDER)
@host_option
@port_option
def serve(folder: Path, host: str, port: int) -> None:
    """Serve a study to workers, and print its links.

    \b
    crowdstage serve my-study --port 8000
    """
    webchat.serve(folder, host, port, click.echo)


@click.command()
@click.argument("folder", type=FOLDER, default="demo-study")
@host_option
@port_option
def demo(folder: Path, host: str, port: int) -> None:
    """Make a study and an open batch if they are missing, and serve them."""
    if not (folder / "study.toml").exists():
        webchat.init_study(folder)
    with webchat.open_batches(folder) as batches:
        existing = batches.summary()
        if not any(row["status"] == "open" for row in existing):
            batches.new(f"demo-{len(existing) + 1}" if existing else "demo", webchat.Terms(places=1000, tasks=1))
    click.echo(f"Open the workers' link and do a task. Then: crowdstage report {folder}", err=True)
    webchat.serve(folder, host, port, click.echo)


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--workers", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--tasks", type=click.IntRange(min=1), default=3, show_default=True, help="How many each does.")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="For the workers' behaviour.")
@users_option
def rehearse(folder: Path, workers: int, tasks: int, seed: int, users: Path | None) -> None:
    """Send simulated workers through a real server, to see a study's report before paying anyone.

    \b
    crowdstage rehearse my-study --workers 20
    """
    with progress(workers, "Rehearsing") as advance:
        webchat.rehearse(folder, workers, tasks, seed, users, advance)
    click.echo(f"{workers} simulated workers are done. Next: crowdstage report {folder} --rehearsal", err=True)


@click.group()
def batch() -> None:
    """Open, list, pause and close batches of workers."""


@batch.command()
@click.argument("name")
@study_option
@click.option("--places", default=20, show_default=True, help="How many workers.")
@click.option("--tasks", default=3, show_default=True, help="How many tasks each does.")
def new(name: str, study: Path, places: int, tasks: int) -> None:
    """Open a batch, and print the workers' link.

    \b
    crowdstage batch new pilot --study my-study --places 10 --tasks 2
    """
    with webchat.open_batches(study) as batches:
        batches.new(name, webchat.Terms(places, tasks))
        click.echo(_link(batches, name))
    click.echo(f"Add ?worker=ID for each worker. The link works while `crowdstage serve {study}` runs.", err=True)


@batch.command("list")
@study_option
@json_option
def list_batches(study: Path, as_json: bool) -> None:
    """Show how far each batch has got."""
    with webchat.open_batches(study) as batches:
        _show(batches.summary(), as_json)


@batch.command()
@click.argument("name")
@study_option
@json_option
def workers(name: str, study: Path, as_json: bool) -> None:
    """Show a batch's workers and their completion codes."""
    with webchat.open_batches(study) as batches:
        _show(batches.workers(name), as_json)


@batch.command()
@click.argument("name")
@click.argument("worker")
@study_option
def reissue(name: str, worker: str, study: Path) -> None:
    """Print a new resume link for a worker who has lost theirs."""
    with webchat.open_batches(study) as batches:
        click.echo(batches.reissue(name, worker))


def _status_command(status: str) -> Callable[..., None]:
    @click.argument("name")
    @study_option
    def command(name: str, study: Path) -> None:
        with webchat.open_batches(study) as batches:
            batches.set_status(name, status)
        click.echo(f"Batch {name} is {status}.", err=True)

    return command


batch.command("pause", help="Take no new workers for now. Those under way can finish.")(_status_command("paused"))
batch.command("resume", help="Take new workers again.")(_status_command("open"))
batch.command("close", help="Take no more workers. Those under way can finish.")(_status_command("closed"))


def _link(batches: "webchat.Batches", name: str) -> str:
    """At the address where the study was last served."""
    return f"{batches.log.setting('address') or f'http://{DEFAULT_HOST}:{DEFAULT_PORT}'}/task/{name}"


def _show(rows: list[dict[str, Any]], as_json: bool) -> None:
    from tabulate import tabulate  # too slow an import for every command to pay

    click.echo(json.dumps(rows, indent=2) if as_json else tabulate(rows, "keys", disable_numparse=True) or "None yet.")


COMMANDS = [init, batch, serve, demo, rehearse]
