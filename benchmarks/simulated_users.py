"""Whether the report recovers simulated users' known biases: python -m benchmarks.simulated_users [WORKERS [FOLDER]]

The booking example has two bots. Scripted people and two stand-in users ask for what each card says, except that with
a known chance they botch a stage, by only saying hello. That is twice as likely with a long scenario, so tasks differ.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

import analysis
import webchat
from analysis.log.database import Log
from dm.domains.tools.logged import from_tool_snapshot

BOOKING = Path(__file__).parents[1] / "webchat" / "examples" / "tools"
TASKS = 3  # for each worker
BOTCHES = {"crowd": 0.15, "near": 0.19, "eager": 0.0}  # the chance of botching a stage with a short scenario
LONG = 140  # characters

STUDY = """title = "Two clerks"
domain = "desk:domain"

[[conditions]]
name = "clerk"
policy = "python"
function = "desk_bot:reply"

[[conditions]]
name = "trainee"
policy = "python"
function = "players:trainee"
"""
PLAYERS = f"""
import desk_bot


def trainee(turn):
    return "Sorry, I cannot do that." if "parking" in turn.text else desk_bot.reply(turn)


def play(turn, botches, is_terse, rating):
    if turn.questions:
        return {{one.name: one.choices[rating - turn.rng.integers(2)] for one in turn.questions if one.choices}}
    who, _, wish = turn.card["scenario"].partition(". ")
    if not turn.turns:
        if turn.rng.random() < botches * (1 + (len(turn.card["scenario"]) > {LONG})):
            return "Hello."
        return who if is_terse else turn.card["scenario"]
    said = [one["text"] for one in turn.transcript[-2 * turn.turns :: 2]]
    if said[0] == "Hello.":
        return "###STOP###"
    if is_terse and turn.turns == 1:
        return wish
    return "Yes, please." if turn.text.startswith("Shall I") and said[-1] != "Yes, please." else "###STOP###"


def crowd(turn):
    return play(turn, {BOTCHES["crowd"]}, True, -2)


def near(turn):
    return play(turn, {BOTCHES["near"]}, True, -2)


def eager(turn):
    return play(turn, {BOTCHES["eager"]}, False, -1)
"""


def make_study(folder: Path, workers: int, users: tuple[str, ...] = ("near", "eager")) -> Path:
    """Make a study that people have done, and that each of these users has rehearsed."""
    shutil.copytree(BOOKING, folder)
    (folder / "players.py").write_text(PLAYERS, encoding="utf-8")
    entries = [f'\n[[simulated_users]]\nname = "{name}"\nfunction = "players:{name}"\n' for name in BOTCHES]
    (folder / "study.toml").write_text(STUDY + "".join(entries), encoding="utf-8")
    recruit_scripted_people(folder, "crowd", workers)
    for seed, user in enumerate(users, start=2):
        webchat.rehearse(folder, workers, TASKS, seed, user=user)
    return folder


def recruit_scripted_people(folder: Path, user: str, workers: int) -> None:
    """Send a simulated user through the code that serves people, and let its run pass for the study's own log."""
    webchat.rehearse(folder, workers, TASKS, user=user)
    adopt_run(folder, user)
    with Log.for_writing(folder) as log:
        log.set_setting("simulated", False)


def adopt_run(folder: Path, user: str) -> None:
    """Put a simulated user's run in place of the study's log."""
    with Log.for_reading(folder, user) as run:
        run.copy_to(folder / "run.db")
    (folder / "run.db").replace(folder / "study.db")


def true_gaps(folder: Path, user: str) -> dict[str, float]:
    """Give each condition's true gap at stage 1, where a botched stage fares as if nothing had been done.

    "eager" shows which tasks succeed if they are not botched.
    """
    sql = "select condition, spec ->> '$.name' as name, spec ->> '$.stages[0].scenario', success from dialogues"
    sql += " join tasks on tasks.id = task join stages on dialogue = dialogues.id and stage = 1"
    with Log.for_reading(folder) as people, people.open_run("eager") as run:
        passes = {(condition, task): success for condition, task, _, success in run.execute(sql)}
        dealt = [row[:3] for row in people.execute(sql) if row[:2] in passes]
        stages = from_tool_snapshot(people.setting("sketch")).tasks
    gaps: dict[str, list[float]] = {}
    for condition, task, scenario in dealt:
        bias = (BOTCHES[user] - BOTCHES["crowd"]) * (1 + (len(scenario) > LONG))
        gaps.setdefault(condition, []).append(bias * (passes[condition, task] - stages[task][0].passes_idle))
    return {condition: sum(own) / len(own) for condition, own in gaps.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        study = make_study(Path(*sys.argv[2:3] or [scratch, "study"]), int(sys.argv[1]) if sys.argv[1:] else 400)
        report = analysis.report(study)
        rows = [
            [user, one["name"], true_gaps(study, user)[one["name"]], *found["gap"].values()]
            for one in report["conditions"]
            for user, found in one["stages"][0]["simulated_users"].items()
        ]
        print(tabulate(rows, ["user", "condition", "true gap at stage 1", "found", "low", "high"], floatfmt=".3f"))
        print("", *report["answer"], sep="\n")
