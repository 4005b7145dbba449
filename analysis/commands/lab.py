"""`calibrate`, `replay` and `experiment`. What they need is imported when they run, which keeps `--help` quick."""

import json
from pathlib import Path

import click

import analysis
import dm
from analysis.commands.options import OUT, SOURCE, beginning, rehearsal_option, require_replaceable
from analysis.progress import showing_progress
from simulator.commands import json_option, require_policy_path


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--out", type=OUT, metavar="FILE.toml", help="Write the metadata here, and print the estimates.")
@rehearsal_option
@json_option
@showing_progress()
def calibrate(source: Path, out: Path | None, rehearsal: bool | None, as_json: bool) -> None:
    """Fit the simulated user to a log, as a metadata file for --users.

    \b
    crowdstage calibrate my-study --out fitted.toml
    """
    from tabulate import tabulate

    require_replaceable(out, "a calibration", beginning(b"# Fitted by"))
    with analysis.Log.for_reading(source, rehearsal) as log:
        fitted = analysis.calibrate(log)
    if out:
        dm.write_whole(out, fitted.as_toml().encode())
    if as_json:
        click.echo(json.dumps(fitted.as_json(), indent=2))
    elif out:
        click.echo(tabulate(fitted.estimates, ["Chance", "Of", "Was", "Is", "Error", "Draws", ""], floatfmt=".2f"))
        whose = "simulated" if fitted.simulated else "workers'"
        click.echo(f"\n{fitted.dialogues} {whose} dialogues; {fitted.unexplained:.0%} of turns fit no reply exactly.")
        for name, kind in fitted.kinds.items():
            lapses = ", ".join(f"{key} {chance:.2f}" for key, chance in kind["user"].items() if key != "patience")
            click.echo(f"{name} is {kind['chance']:.0%} of the workers: {lapses}.")
    else:
        click.echo(fitted.as_toml(), nl=False)


@click.command()
@click.argument("source", type=SOURCE)
@click.option("--condition", help="Its name, if the study has several learners.")
@click.option("--upto", type=click.IntRange(min=0), help="Stop after this many dialogues.  [default: all]")
@click.option("--without", multiple=True, metavar="WORKER", help="Leave out this worker's dialogues. Repeat for more.")
@click.option("--out", type=OUT, metavar="FILE.npz", help="Save the learner.")
@click.option("--apply", is_flag=True, help="Make the live learner unlearn those workers too.")
@click.option("--rehearsal", is_flag=True, help="Replay the rehearsal's copy of the learner.")
@json_option
@showing_progress()
def replay(
    source: Path,
    condition: str | None,
    upto: int | None,
    without: tuple[str, ...],
    out: Path | None,
    apply: bool,
    rehearsal: bool,
    as_json: bool,
) -> None:
    """Rebuild a condition's learner from the log.

    \b
    crowdstage replay my-study --condition learner --without WORKER --out policy.npz
    """
    if out:
        require_policy_path(out)
    if apply and (rehearsal or not without or not (source / "study.db").is_file()):
        raise dm.InputError("--apply changes a study's live learner. Give the study's folder, and --without WORKER.")
    with analysis.Log.for_reading(source, rehearsal) as log:
        result = analysis.replay(log, condition, upto, without)
    if out:
        dm.write_whole(out, result.learner.to_bytes())
    if apply:
        analysis.unlearn(source, without)
    about = {"condition": result.condition, "dialogues": result.dialogues, "episodes": result.learner.episodes}
    same = "the same as" if result.same_as_live else "not the same as"
    summary = f"{result.condition}: {result.learner.episodes} episodes, from {result.dialogues} dialogues; {same} the "
    click.echo(
        json.dumps(about | {"same_as_live": result.same_as_live}, indent=2)
        if as_json
        else summary + ("live learner was. Now it is." if apply and not upto else "live learner.")
    )


@click.command()
@click.argument("name", metavar="thesis|automata|adaptation|FILE.toml")
@click.option("--out", type=click.Path(path_type=Path), help="FILE.html, or a folder.  [default: NAME-results.html]")
@click.option("--repeats", type=click.IntRange(1, 1000), help="In place of the experiment's own number of runs.")
@click.option("--dialogues", type=click.IntRange(2, 10**6), help="The most in a run's training or test.")
@click.option("--seed", type=click.IntRange(min=0), help="In place of the experiment's own.")
@click.option("--processes", type=click.IntRange(1, 61), help="[default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@json_option
@showing_progress()
def experiment(
    name: str,
    out: Path | None,
    repeats: int | None,
    dialogues: int | None,
    seed: int | None,
    processes: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Run a built-in experiment, or your own grid, and write a page and a CSV. Run it again to resume.

    \b
    crowdstage experiment thesis --out thesis.html
    """
    from analysis import experiments
    from analysis.experiments.running import perform_all

    plan = experiments.load_experiment(name).cut(repeats, dialogues, seed)
    page = out or Path(f"{Path(name).stem}-results.html")
    page = page if page.suffix == ".html" else page / "results.html"
    table = page.with_suffix(".csv")
    require_replaceable(table, "an experiment's table", beginning(b"figure,"))
    store = experiments.store_for(page)
    runs = store.missing(plan.runs)
    click.echo(f"{len(runs):,} runs to do. Finished ones are kept in {store.folder}.", err=True)
    perform_all(runs, store, processes, scheduler)
    points = experiments.write_results(plan, store, page)
    click.echo(json.dumps([point._asdict() for point in points], indent=2) if as_json else f"{page}\n{table}")


COMMANDS = [calibrate, replay, experiment]
