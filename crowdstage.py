"""The `crowdstage` command: each package's commands, under one name."""

import gc
from typing import Any

import click

import analysis.commands
import analysis.lab_commands
import dm.commands
import dm.domain_commands
import simulator.commands
import webchat.commands
import webchat.parse_command
from dm.errors import InputError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=Commands,
    commands=[
        *dm.commands.COMMANDS,
        *dm.domain_commands.COMMANDS,
        *simulator.commands.COMMANDS,
        *analysis.commands.COMMANDS,
        *analysis.lab_commands.COMMANDS,
        *webchat.commands.COMMANDS,
        webchat.parse_command.parse,
    ],
)
@click.version_option(package_name="crowdstage")
def main() -> None:
    """Find out whether a dialogue system works for real people. To try it: crowdstage demo"""
    gc.set_threshold(100_000)  # start-up makes many objects and no garbage; collecting takes a sixth of it


if __name__ == "__main__":
    main()
