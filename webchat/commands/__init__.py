"""The commands for studies and batches. Each is a thin shell over the package's API."""

import click

from webchat.commands import batches, judging, parsing, paying, recruiting, reviewing, studies

batch = click.Group(
    "batch",
    [*batches.COMMANDS, *recruiting.COMMANDS, *reviewing.COMMANDS, *paying.COMMANDS],
    help="Open batches of workers, recruit them, review their work and pay them.",
)

COMMANDS = [*studies.COMMANDS, *parsing.COMMANDS, *judging.COMMANDS, batch]
