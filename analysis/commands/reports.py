"""`report` and `power`."""

import json
from pathlib import Path
from typing import Any

import click

import analysis
import dm
from analysis.commands.options import (
    FOLDER,
    OUT,
    SOURCE,
    Between,
    column_option,
    named,
    rehearsal_option,
    require_replaceable,
    selection_options,
)
from analysis.progress import showing_progress
from simulator.commands import json_option

OTHER_FORMATS = (".pdf", ".docx", ".xlsx", ".csv", ".json", ".md", ".tex", ".txt", ".png", ".svg")


def _contrasts(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    controls: dict[str, str] = {}
    for text in given:
        name, _, control = text.partition("=")
        if not control or name in controls:
            raise click.BadParameter(f"{text!r} is not NAME=CONTROL for a condition that has no other control.")
        controls[name] = control
    return controls


@click.command()
@click.argument("sources", nargs=-1, required=True, type=SOURCE)
@click.option("--out", type=OUT, help="Also write the report as one HTML file, with plots and transcripts.")
@click.option("--tables", type=FOLDER, help="Also write each table into this folder, as Markdown, LaTeX and CSV.")
@click.option("--plots", type=FOLDER, help="Also write each plot into this folder, as SVG and PDF.")
@json_option
@click.option("--all", "everything", is_flag=True, help="Print every table, and the methods.")
@column_option
@selection_options
@click.option("--control", metavar="NAME", help="Compare with this condition, in place of the first.")
@click.option(
    "--contrast",
    "contrasts",
    multiple=True,
    metavar="NAME=CONTROL",
    callback=_contrasts,
    help="Make these comparisons, in place of the planned ones; may be repeated.",
)
@click.option(
    "--primary",
    metavar="OUTCOME",
    help="In place of the recorded one: a stage, whole_task, turns, reward, minutes, a question or a column.",
)
@click.option("--by", metavar="QUESTION", help="Also split every outcome by the answer to this question.")
@click.option("--calibrate", is_flag=True, help="Show the simulator's gap before and after a fit to half the workers.")
@click.option("--simulations", type=click.IntRange(10, 100_000), help="Dialogues for each of the simulator's rates.")
@showing_progress()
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
    from analysis.parallel import PROCESSES

    require_replaceable(out, "a report", named(".html", ".htm"))
    if out and named(*OTHER_FORMATS)(out):
        raise dm.InputError(
            f"--out writes HTML, which would not open as {out.name}. End its name in .html. "
            "For other formats, use --tables, --plots or --json."
        )
    if tables and (
        beside := [path for path in sources if path.suffix == ".csv" and path.parent.resolve() == tables.resolve()]
    ):
        raise dm.InputError(f"--tables {tables} could overwrite {beside[0]}. Choose a folder of its own.")
    result = analysis.report(sources, processes=PROCESSES, **options)
    if out:
        dm.write_whole(out, analysis.as_html(result, PROCESSES).encode())
    if tables:
        analysis.save_tables(result, tables)
    if plots:
        analysis.save_plots(result, plots)
    for path in filter(None, (out, tables, plots)):
        click.echo(f"Wrote {path}", err=True)
    click.echo(json.dumps(result, indent=2) if as_json else analysis.as_text(result, everything))


@click.command()
@click.argument("pilot", required=False, type=SOURCE)
@click.option("--outcome", metavar="NAME", help="As for `report --primary`.  [default: the pilot's, or success]")
@click.option("--difference", type=Between(-1e9, 1e9), help="The smallest that matters.  [default: 0.1, or 0.3 SD]")
@click.option("--sd", type=Between(1e-9, 1e9), help="The standard deviation of an outcome that is not a rate.")
@click.option("--learn", type=click.IntRange(0, 10**6), help="Dialogues that a learner needs before it freezes.")
@click.option("--baseline", type=Between(0, 1), help="The control's success.  [default: 0.7]")
@click.option("--correlation", type=Between(0, 1), help="Of one worker's outcomes.  [default: 0.3]")
@click.option("--tasks", type=click.IntRange(1, 100), help="For each worker.  [default: 4]")
@click.option("--conditions", type=click.IntRange(2, 100), help="With the control.  [default: 2]")
@click.option("--dropout", type=Between(0, 0.9), help="The share of the work that is lost.  [default: 0.1]")
@click.option("--unanswered", type=Between(0, 0.9), help="The share of dialogues with no score.  [default: 0]")
@click.option("--pay", type=Between(0, 10_000), help="For one task.  [default: 0.80]")
@click.option("--fee", type=Between(0, 1), help="The platform's, on top of pay.  [default: 0.333]")
@click.option("--power", type=Between(0.1, 0.999), default=0.8, show_default=True, help="The chance of finding it.")
@click.option("--check", is_flag=True, help="Also measure the power in 2,000 simulated studies.")
@json_option
@column_option
@rehearsal_option
@showing_progress()
def power(pilot: Path | None, as_json: bool, **options: Any) -> None:
    """Say how many workers and how much money a difference needs.

    PILOT is a study's folder, a log or a CSV. What it shows takes the place of the defaults.

    \b
    crowdstage power --baseline 0.6 --difference 0.15 --tasks 4
    """
    plan = analysis.plan(pilot, **options)
    click.echo(json.dumps(plan, indent=2) if as_json else analysis.plan_in_words(plan))


COMMANDS = [report, power]
