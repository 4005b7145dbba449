"""Copies of a log: `export` for other tools, `import` from them, and `backup` for safety."""

from pathlib import Path
from typing import Any

import click

import analysis
import dm
from analysis.commands.options import OUT, SOURCE, named, require_replaceable, selection_options
from analysis.progress import showing_progress
from dm.errors import command_line

FORMATS = ("csv", "jsonl", "convlab", "release")


@click.command()
@click.argument("source", type=SOURCE)
@click.option(
    "--format", "form", type=click.Choice(["csv", "jsonl", "convlab", "release"]), default="csv", show_default=True
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A file, and not standard output; for convlab or release, a folder.",
)
@click.option("--real-ids", is_flag=True, help="Give workers' own IDs, and their text with nothing masked.")
@selection_options
@showing_progress()
def export(source: Path, form: str, out: Path | None, **options: Any) -> None:
    """Write a log as CSV (a row a stage), JSON Lines (a line a dialogue), a ConvLab dataset, or a data release.

    \b
    crowdstage export demo-study --format jsonl > dialogues.jsonl
    """
    if form == "release":
        if not out:
            raise dm.InputError("A release is a folder of its own. Name a new one, such as --out my-release.")
        if any(value for name, value in options.items() if name not in ("rehearsal", "pilots")):
            raise dm.InputError("A release is the whole log, with pseudonyms. Leave out all but --out and --rehearsal.")
        analysis.export_release(source, out, rehearsal=options["rehearsal"])
        click.echo(f"Wrote {out}. Before you publish it, read its text, and add a licence to its README.md.", err=True)
    elif form == "convlab":
        if not out or out.is_file() or (any(out.glob("*")) and not (out / "data.zip").exists()):
            raise dm.InputError("A ConvLab dataset is a folder of its own. Name a new one, such as --out my_study.")
        analysis.export_convlab(source, out, **options)
    elif out:
        require_replaceable(out, "an export", named(".csv", ".jsonl", ".json", ".ndjson", ".txt"))
        dm.write_whole(out, b"".join(map(str.encode, analysis.export_lines(source, form, **options))))
    else:
        for lines in analysis.export_lines(source, form, **options):
            click.echo(lines.encode(), nl=False)


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=SOURCE)
@click.option("--out", type=OUT, required=True, metavar="LOG.db", help="A new file.")
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="CONDITION",
    help="Each file's condition, in order; equal names pool.",
)
@showing_progress()
def import_(files: tuple[Path, ...], out: Path, names: tuple[str, ...]) -> None:
    """Make a log for `report` and `export` from results that you already have.

    FILES are τ-bench's results, ConvLab datasets, our own JSON Lines, or one data release.

    \b
    crowdstage import gpt-4o-airline.json --out airline.db
    """
    from analysis.parallel import PROCESSES

    dialogues = analysis.import_log(files, out, names, processes=PROCESSES)
    click.echo(f"Wrote {out}, with {dialogues:,} dialogue(s). Next: {command_line('report', out)}")


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--out", type=OUT, required=True, metavar="FILE.db", help="A new file, or an earlier backup to replace.")
def backup(source: Path, out: Path) -> None:
    """Copy a study's log, whole and as it is at one moment. The server can go on writing.

    \b
    crowdstage backup my-study --out my-study-backup.db
    """
    click.echo(f"Copying the log to {out}", err=True)
    analysis.back_up(source, out)
    click.echo(f"Wrote {out.stat().st_size / 1e6:,.1f} MB. It holds workers' IDs, so keep it private.", err=True)


COMMANDS = [export, import_, backup]
