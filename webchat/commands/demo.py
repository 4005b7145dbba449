"""The command that shows a newcomer the product."""

from pathlib import Path

import click

import webchat
from analysis.commands.options import FOLDER
from webchat.commands.common import host_option, note, port_option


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
