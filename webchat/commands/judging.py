"""`rejudge`: today's judges on a study's log."""

import json
from pathlib import Path

import click

import webchat
from analysis.commands.options import SOURCE
from analysis.progress import showing_progress


@click.command()
@click.argument("source", metavar="STUDY", type=SOURCE)
@click.option("--dry-run", is_flag=True, help="Say what would change, and save nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print every change as JSON.")
@showing_progress()
def rejudge(source: Path, dry_run: bool, as_json: bool) -> None:
    """Apply today's judges to a study's log, and say what changed.

    STUDY is a study's folder, or a log's file. The earlier verdicts are kept, and learners keep what they learnt.

    \b
    crowdstage rejudge my-study --dry-run
    """
    from analysis.replays.verdicts import changes_as_text

    found = webchat.rejudge(source, dry_run)
    listed = {"stages": found.stages, "changes": [change._asdict() for change in found.changes]}
    click.echo(json.dumps(listed, indent=2) if as_json else changes_as_text(found, is_saved=not dry_run))


COMMANDS = [rejudge]
