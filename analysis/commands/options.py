"""The options and checks that these commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dm.errors import InputError

SOURCE = click.Path(exists=True, path_type=Path)
OUT = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])

Command = Callable[..., None]


def rehearsal_option(command: Command) -> Command:
    """Add --rehearsal and --user. The command's `rehearsal` is the user's name, or else the flag."""
    user = click.option(
        "--user",
        metavar="NAME",
        is_eager=True,
        expose_value=False,
        callback=lambda context, _, name: context.meta.update(user=name),
        help="Read this simulated user's run.",
    )
    flag = click.option(
        "--rehearsal",
        is_flag=True,
        default=None,
        callback=lambda context, _, is_set: context.meta["user"] or is_set,
        help="Read the rehearsal, even if people have taken part.",
    )
    return flag(user(command))


def _as_columns(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, header = map(str.strip, pair.partition("="))
        if not (name and header) or name in columns:
            raise click.BadParameter(f"{pair!r}. Give each once, as in condition=model.")
        columns[name] = header
    return columns


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    callback=_as_columns,
    help="Which column of a CSV holds the condition, worker, dialogue, stage, success, task or position.",
)


class Between(click.FloatRange):
    """A range of numbers that also refuses `nan`, which Click's own lets through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Read the number, or fail."""
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def selection_options(command: Command) -> Command:
    """Add the options that choose batches, conditions and days."""
    command = rehearsal_option(command)
    for option in reversed(
        [
            click.option("--batch", "batches", multiple=True, metavar="NAME", help="Only this batch; may be repeated."),
            click.option(
                "--condition", "conditions", multiple=True, metavar="NAME", help="Only this condition; may be repeated."
            ),
            click.option(
                "--since", type=DAY, metavar="YYYY-MM-DD", help="Only dialogues begun on or after this day, in UTC."
            ),
            click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="Only dialogues begun on or before this day."),
            click.option("--pilots", is_flag=True, help="Include pilot batches."),
        ]
    ):
        command = option(command)
    return command


def require_replaceable(out: Path | None, kind: str, is_ours: Callable[[Path], bool]) -> None:
    """Refuse, before the work begins, an --out that would overwrite a log or a file that someone wrote."""
    if out and (out.name.startswith("study.db") or (out.is_file() and out.stat().st_size and not is_ours(out))):
        raise InputError(f"--out {out} would overwrite a file that is not {kind}. Choose another name.")


def named(*suffixes: str) -> Callable[[Path], bool]:
    """Make a test of whether a file has one of these suffixes."""
    return lambda path: path.suffix.lower() in suffixes


def beginning(start: bytes) -> Callable[[Path], bool]:
    """Make a test of whether a file begins with these bytes."""

    def begins_so(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(start)) == start

    return begins_so
