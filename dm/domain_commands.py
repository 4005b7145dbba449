"""`domain new` and `domain check`."""

import sys
from pathlib import Path
from textwrap import indent

import click

import dm
from dm.commands import timetable_option
from dm.errors import command_line


@click.group()
def domain() -> None:
    """Make a domain from a table or from your own tools, or check one."""


@domain.command()
@click.argument(
    "source", metavar="[TABLE", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.argument("folder", metavar="DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--tools", metavar="DIR", type=Path, help="Write a small domain of tools and scenarios there, to edit.")
@click.option("--search", default="", metavar="A,B,...", help="The columns to find rows by.  [default: a guess]")
@click.option("--table", default="", help="Which table, if the file has several.")
@click.option(
    "--encoding", default="utf-8", show_default=True, help="Such as cp1251. UTF-16 and Windows-1252 need no option."
)
def new(source: Path | None, folder: Path | None, tools: Path | None, search: str, table: str, encoding: str) -> None:
    """Write a working domain folder from a CSV, JSON or SQLite table, or one of tools.

    \b
    crowdstage domain new examples/restaurants.csv restaurants
    crowdstage domain new --tools shop
    """
    if tools and not source:
        click.echo(f"Wrote {dm.new_tool_domain(tools)}, with a bot and a study. Edit it, and then:", err=True)
        click.echo(f"{command_line('domain', 'check', tools)}\n{command_line('rehearse', tools)}", err=True)
        return
    if tools or not (source and folder):
        raise click.UsageError("Give a TABLE and a DIR, or only --tools DIR.")
    click.echo(f"Reading {source}...", err=True)
    made = dm.new_domain(source, folder, table, filter(str.strip, search.split(",")), encoding)
    ontology, rows = made.ontology, made.data.row_count(made.data.table_names()[0])
    click.echo(f"Rows: {rows:,}")
    click.echo(
        f"Search by: {', '.join(f'{name} ({len(slot.values):,} values)' for name, slot in ontology.slots.items())}"
    )
    click.echo(f"Ask about: {', '.join(name for name in ontology.requestable if name not in ontology.slots)}")
    click.echo(f"Wrote {folder}. Try it: {command_line('chat', '--domain', folder)}", err=True)
    click.echo(f"Before you pay anyone: {command_line('domain', 'check', folder)}", err=True)


@domain.command()
@click.argument("name", metavar="DOMAIN")
@timetable_option
def check(name: str, timetable: Path | None) -> None:
    """Find what would fail people in a domain, and how to fix it. Exits 1 if there is a fault.

    \b
    crowdstage domain check travel
    """
    flaws = list(dm.load_domain(name, timetable=timetable).check())
    for flaw in flaws:
        click.echo(f"{'Fault' if flaw.is_fault else 'Warning'} in {flaw.where}: {flaw.problem}")
        click.echo(indent(flaw.fix, "    "), nl=bool(flaw.fix))
    faults = sum(flaw.is_fault for flaw in flaws)
    click.echo(f"Faults: {faults}. Warnings: {len(flaws) - faults}.")
    sys.exit(1 if faults else 0)


COMMANDS = [domain]
