"""`report`, `export` and `power`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import analysis
import dm

SOURCE = click.Path(exists=True, path_type=Path)
rehearsal_option = click.option(
    "--rehearsal", is_flag=True, default=None, help="Read the rehearsal, even if people have taken part."
)
OUT = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])
MOST_PROCESSES = 4

Command = Callable[..., None]


def selection_options(command: Command) -> Command:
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
            rehearsal_option,
        ]
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sources", nargs=-1, required=True, type=SOURCE)
@click.option("--out", type=OUT, help="Also write the report as one HTML file, with plots and transcripts.")
@click.option("--tables", type=FOLDER, help="Also write each table into this folder, as Markdown, LaTeX and CSV.")
@click.option("--plots", type=FOLDER, help="Also write each plot into this folder, as SVG and PDF.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option("--all", "everything", is_flag=True, help="Print every table, and the methods.")
@selection_options
@click.option("--control", metavar="NAME", help="Compare with this condition, in place of the first.")
@click.option("--primary", metavar="STAGE", help="A stage's number or whole_task, in place of the recorded outcome.")
@click.option("--calibrate", is_flag=True, help="Show the simulator's gap before and after a fit to half the workers.")
@click.option("--simulations", type=click.IntRange(10, 100_000), help="Dialogues for each of the simulator's rates.")
def report(
    sources: tuple[Path, ...],
    out: Path | None,
    tables: Path | None,
    plots: Path | None,
    as_json: bool,
    everything: bool,
    **options: Any,
) -> None:
    """Say which condition did better, how sure that is, and why dialogues failed.

    Each of SOURCES is a study's folder, its study.db, or a CSV of outcomes. Several are pooled.

    \b
    crowdstage report demo-study --out report.html
    """
    if out and out.exists() and out.suffix not in (".html", ".htm"):
        raise dm.InputError(f"--out {out} would overwrite a file that is not a report. Choose a name ending in .html.")
    if tables and (
        beside := [path for path in sources if path.suffix == ".csv" and path.parent.resolve() == tables.resolve()]
    ):
        raise dm.InputError(f"--tables {tables} could overwrite {beside[0]}. Choose a folder of its own.")
    processes = min(os.cpu_count() or 1, MOST_PROCESSES)
    result = analysis.report(sources, processes=processes, **options)
    if out:
        dm.write_whole(out, analysis.as_html(result, processes).encode())
    if tables:
        analysis.save_tables(result, tables)
    if plots:
        analysis.save_plots(result, plots)
    for path in filter(None, (out, tables, plots)):
        click.echo(f"Wrote {path}", err=True)
    click.echo(json.dumps(result, indent=2) if as_json else analysis.as_text(result, everything))


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--format", "form", type=click.Choice(["csv", "jsonl", "convlab"]), default="csv", show_default=True)
@click.option(
    "--out", type=click.Path(path_type=Path), help="A file, in place of standard output; for convlab, a folder."
)
@click.option("--real-ids", is_flag=True, help="Give workers' own IDs in place of pseudonyms.")
@selection_options
def export(source: Path, form: str, out: Path | None, **options: Any) -> None:
    """Write a log as CSV (a row a stage), JSON Lines (a line a dialogue), or a ConvLab dataset.

    \b
    crowdstage export demo-study --format jsonl > dialogues.jsonl
    """
    if out and out.resolve() in (path.resolve() for path in (source, source / "study.db", source / "study.toml")):
        raise dm.InputError(f"--out {out} would overwrite the study's own data. Choose another path.")
    if form == "convlab":
        if not out or (any(out.glob("*")) and not (out / "data.zip").exists()):
            raise dm.InputError("A ConvLab dataset is a folder of its own. Name a new one, such as --out my_study.")
        analysis.export_convlab(source, out, **options)
    elif out:
        dm.write_whole(out, b"".join(map(str.encode, analysis.export_lines(source, form, **options))))
    else:
        for lines in analysis.export_lines(source, form, **options):
            click.echo(lines.encode(), nl=False)


@click.command()
@click.argument("pilot", required=False, type=SOURCE)
@click.option(
    "--difference", type=click.FloatRange(-1, 1), help="The smallest that matters.  [default: 0.1, ten points]"
)
@click.option("--baseline", type=click.FloatRange(0, 1), help="The control's success.  [default: 0.7]")
@click.option("--correlation", type=click.FloatRange(0, 1), help="Of one worker's outcomes.  [default: 0.3]")
@click.option("--tasks", type=click.IntRange(1, 100), help="For each worker.  [default: 4]")
@click.option("--conditions", type=click.IntRange(2, 100), help="With the control.  [default: 2]")
@click.option("--dropout", type=click.FloatRange(0, 0.9), help="The share of the work that is lost.  [default: 0.1]")
@click.option("--pay", type=click.FloatRange(0, 10_000), help="For one task.  [default: 0.80]")
@click.option("--fee", type=click.FloatRange(0, 1), help="The platform's, on top of pay.  [default: 0.333]")
@click.option(
    "--power", type=click.FloatRange(0.1, 0.999), default=0.8, show_default=True, help="The chance of finding it."
)
@click.option("--check", is_flag=True, help="Also measure the power in 2,000 simulated studies.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of sentences.")
@rehearsal_option
def power(pilot: Path | None, as_json: bool, **options: Any) -> None:
    """Say how many workers and how much money a difference in success needs.

    PILOT is a study's folder, a log or a CSV. What it shows takes the place of the defaults.

    \b
    crowdstage power --baseline 0.6 --difference 0.15 --tasks 4
    """
    plan = analysis.plan(pilot, **options)
    click.echo(json.dumps(plan, indent=2) if as_json else analysis.plan_in_words(plan))


COMMANDS = [report, export, power]
