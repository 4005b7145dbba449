"""`parse`: the SLU on turns from standard input, or on a study's log."""

import json
import sys
from functools import partial
from pathlib import Path

import click

import analysis
import dm
from analysis.commands.options import SOURCE
from analysis.progress import showing_progress
from dm.commands import FILE, timetable_option
from dm.files import read_lines


@click.command()
@click.argument("source", type=SOURCE, required=False)
@click.option("--domain", help="transit, travel, or a domain's folder.  [default: the study's, or transit]")
@timetable_option
@click.option("--templates", type=FILE, help="A TOML file of your own templates.  [default: the study's]")
@click.option("--print-templates", is_flag=True, help="Print the shipped templates, to copy and edit.")
@click.option("--json", "as_json", is_flag=True, help="With SOURCE, print JSON in place of a list.")
@showing_progress()
def parse(
    source: Path | None,
    domain: str | None,
    timetable: Path | None,
    templates: Path | None,
    print_templates: bool,
    as_json: bool,
) -> None:
    """Show what the SLU makes of turns.

    With no SOURCE, turns are read and written as JSON Lines. With a study's folder or its study.db, the log's turns
    are read again, and those that would now be understood differently are listed. The log is not changed.

    \b
    echo '{"text": "union square", "system": "request(to)"}' | crowdstage parse
    echo '{"text": "cheap thai food"}' | crowdstage parse --domain restaurants
    crowdstage parse my-study --templates my-templates.toml
    """
    if print_templates:
        click.echo(dm.shipped_templates(), nl=False)
    elif source:
        _reread(
            source,
            {"domain": Path(domain) if domain else None, "timetable": timetable, "templates": templates},
            as_json,
        )
    else:
        from dm.domains import load_slot_domain

        loaded = load_slot_domain(domain or "transit", timetable=timetable, templates=templates)
        for number, line in enumerate(read_lines(sys.stdin.buffer), start=1):
            try:
                if line.strip():
                    click.echo(json.dumps(dm.parse_line(loaded, line.encode())))
            except dm.InputError as error:
                raise dm.InputError(f"standard input, line {number}: {error}") from None


def _reread(source: Path, files: dict[str, Path | None], as_json: bool) -> None:
    from analysis.parallel import PROCESSES
    from analysis.replays.turns import changes_as_text, reread
    from webchat.study.logged_domain import domain_of_log

    result = reread(source, partial(domain_of_log, source=source, files=files), PROCESSES)
    with analysis.Log.for_reading(source) as log:
        if log.is_simulated:
            click.echo("These are simulated workers' turns: no person has typed in this log.", err=True)
    click.echo(json.dumps(result, indent=2) if as_json else changes_as_text(result))


COMMANDS = [parse]
