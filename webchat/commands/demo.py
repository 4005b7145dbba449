"""The command that shows a newcomer the product."""

from contextlib import ExitStack
from pathlib import Path

import click

import webchat
from analysis.commands.options import FOLDER
from dm.errors import command_line
from webchat.commands.browser import browser_option, is_at_a_screen, opened_in_browser
from webchat.commands.common import host_option, note


@click.command()
@click.argument("folder", type=FOLDER, default="demo-study")
@host_option
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8000, or any free one if that is taken]")
@browser_option
def demo(folder: Path, host: str, port: int | None, browser: bool) -> None:
    """Take a tour: do a task, watch simulated workers, and read their report.

    It makes a study and an open batch if they are missing, and serves them.
    """

    def announce(tour: str, other_links: str) -> None:
        click.echo(f"Start here: {tour}\n\n{other_links}")
        note(f"\nCtrl-C stops the demo. For a report on the tasks that you did: {command_line('report', folder)}")
        if browser and is_at_a_screen():
            until_stopped.enter_context(opened_in_browser(tour, folder))

    with ExitStack() as until_stopped:
        webchat.serve_demo(folder, host, port, announce)
