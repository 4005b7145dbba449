"""`report` and `export`."""

import io
import json
from pathlib import Path

import click

import analysis
import dm

SOURCE = click.Path(exists=True, path_type=Path)
rehearsal_option = click.option(
    "--rehearsal", is_flag=True, default=None, help="Read the rehearsal, even if people have taken part."
)
OUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--out", type=OUT, help="Also write the report as one HTML file, with plots.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@rehearsal_option
def report(source: Path, out: Path | None, as_json: bool, rehearsal: bool | None) -> None:
    """Show per-stage success beside the simulator's baselines.

    SOURCE is a study's folder, its study.db, or a CSV of outcomes.

    \b
    crowdstage report demo-study --out report.html
    """
    if out and out.exists() and out.suffix not in (".html", ".htm"):
        raise dm.InputError(f"--out {out} would overwrite a file that is not a report. Choose a name ending in .html.")
    result = analysis.report(source, rehearsal)
    if out:
        dm.write_whole(out, analysis.as_html(result).encode())
        click.echo(f"Wrote {out}", err=True)
    click.echo(json.dumps(result, indent=2) if as_json else analysis.as_text(result))


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--format", "form", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True)
@click.option("--out", type=OUT, help="Write to this file in place of standard output.")
@rehearsal_option
def export(source: Path, form: str, out: Path | None, rehearsal: bool | None) -> None:
    """Print a log as CSV (a row a stage) or JSON Lines (a line a dialogue).

    \b
    crowdstage export demo-study --format jsonl > dialogues.jsonl
    """
    if out and out.resolve() in (path.resolve() for path in (source, source / "study.db", source / "study.toml")):
        raise dm.InputError(f"--out {out} would overwrite the study's own data. Choose another file.")
    text = io.StringIO()
    with analysis.Log.for_reading(source, rehearsal) as log:
        (analysis.write_csv if form == "csv" else analysis.write_jsonl)(log, text)
    if out:
        dm.write_whole(out, text.getvalue().encode())
    else:
        click.echo(text.getvalue().encode(), nl=False)


COMMANDS = [report, export]
