"""The `crowdstage` command: each package's commands, under one name."""

import gc
import io
import sqlite3
import sys
from pathlib import Path
from typing import Any

# `python -m` looks in the current folder first, where a researcher's own analysis.py would hide our package.
if __name__ == "__main__" and Path(sys.path[0]) == Path.cwd() != Path(__file__).parent:
    del sys.path[0]

import click

import analysis.commands
import dm.commands
import dm.domain_commands
import simulator.commands
import webchat.commands
from dm.errors import InputError


class CommandError(click.ClickException):
    """An error that the user can put right. It is printed with no traceback."""

    exit_code = 2


class Commands(click.Group):
    """The group of all commands, which turns errors that are the user's to fix into exit code 2."""

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise CommandError(str(error)) from None
        except sqlite3.DatabaseError as error:
            raise CommandError(f"{error}. Check that the log is whole, not locked, and on a disk with room.") from None
        except OSError as error:
            if not error.filename:  # a closed pipe is click's to handle
                raise
            raise CommandError(f"{error.filename!s:.200}: {error.strerror}. Check the path.") from None


@click.group(
    cls=Commands,
    commands=[
        *dm.commands.COMMANDS,
        *dm.domain_commands.COMMANDS,
        *simulator.commands.COMMANDS,
        *analysis.commands.COMMANDS,
        *webchat.commands.COMMANDS,
    ],
)
@click.version_option(package_name="crowdstage")
def main() -> None:
    """Find out whether a dialogue system works for real people. To try it: crowdstage demo"""
    gc.set_threshold(100_000)  # start-up makes many objects and no garbage; collecting takes a sixth of it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows, a file or a pipe would get the local code page


if __name__ == "__main__":
    main()
