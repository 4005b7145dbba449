"""Time the researcher's commands, start-up included: python -m benchmarks.commands [DIALOGUES ...] [--only WORD]

Each study is copies of one rehearsal of the default study, with up to ten dialogues for each worker, and stands in
for people's work. Its table, for `domain`, has as many rows as it has dialogues. `lock` is the longest that a writer,
such as the server, had to wait meanwhile. Nobody is chatting, so `forget` also rewrites the file. It needs POSIX, for a
process's CPU time and memory.

`benchmarks.pages` times `serve` and `demo`, and `benchmarks.speed` times `timetable import`. The other commands that
are not timed here wait for Prolific.
"""

import argparse
import csv
import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path
from time import perf_counter, sleep

import click

import crowdstage
from benchmarks import COMMAND

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
WORKERS, TASKS = 10, 10  # of the rehearsal, at most
WORKER = "worker || '-' || :copy"
# For each table, the columns that must differ in a copy. `shift` is above every ID in the copies before.
FRESH = {
    "tasks": {"id": "id + :shift", "block": "block + :shift"},
    "visits": {
        "id": "id + :shift",
        "worker": WORKER,
        "person": WORKER,
        "code": "code || :copy",
        "seat": "seat + :shift",
    },
    "dialogues": {
        "id": "id + :shift",
        "worker": WORKER,
        "task": "task + :shift",
        "policy_version": "policy_version + explores * :taught",
    },
    "turns": {"dialogue": "dialogue + :shift"},
    "stages": {"dialogue": "dialogue + :shift"},
    "lessons": {"dialogue": "dialogue + :shift", "version": "version + :taught"},
}
# A line's commands are run in order, since each needs what an earlier one made.
ON_A_STUDY = """
report .
report . --out report.html
report . --by use_again
report . --calibrate
export . --format csv --out outcomes.csv; report outcomes.csv; report outcomes.csv --by batch; power outcomes.csv
export . --format jsonl --out dialogues.jsonl; import dialogues.jsonl --out lines.db; report lines.db
export . --format convlab --out dataset; import dataset --out dataset.db
export . --format release --out release; import release --out release.db
power .
calibrate .
replay .
parse .
rejudge . --dry-run
rejudge .
backup . --out backup.db
translate fr
domain new table.csv table; domain check table
batch list
batch workers rehearsal
batch rows rehearsal
batch reissue rehearsal simulated-2
batch review rehearsal
batch review codes.csv
batch exclude rehearsal simulated-2 --reason careless; batch include rehearsal simulated-2
batch new second; batch add-places second 5; batch budget second 500; batch pause second; batch resume second
batch close rehearsal
batch end rehearsal
batch owed rehearsal
batch pay rehearsal --by-hand
batch bonus rehearsal --amount 1 --reason thanks --by-hand
batch ledger rehearsal
rehearse . --workers 2 --tasks 2
rehearse . --workers 10 --tasks 10; report . --json
forget simulated-1 --yes
""".strip().splitlines()
WITHOUT_A_LOG = """
init new
init tables --example table
init thesis --example thesis
init tools --example tools
domain new --tools shop; domain check shop
domain check transit
domain check travel
power
power --check
chat
route --from SoHo --to Harlem --depart 08:10
simulate
train --out policy.npz
experiment grid.toml --repeats 2 --dialogues 50
""".strip().splitlines()


def make_study(folder: Path, dialogues: int) -> None:
    from analysis import Log
    from analysis.findings.gaps import FEWEST_TO_CALIBRATE
    from analysis.log.learners import LearnerHistory
    from webchat.chat.learners import LESSONS_BETWEEN_SAVES

    workers = min(max(dialogues // TASKS, FEWEST_TO_CALIBRATE), WORKERS)
    tasks = min(dialogues // workers, TASKS)
    folder.mkdir(parents=True)
    for arguments in (["init", "."], ["rehearse", ".", f"--workers={workers}", f"--tasks={tasks}"]):
        subprocess.run([*COMMAND, *arguments], cwd=folder, check=True, capture_output=True)
    with Log.for_reading(folder, rehearsal=True) as rehearsal, closing(sqlite3.connect(folder / "study.db")) as large:
        rehearsal.conn.backup(large)
        _multiply(large, dialogues // (workers * tasks))
        large.execute("update batches set reward = 800, places = (select count(*) from visits)")
        large.execute("update visits set earned = 800")
        large.commit()
        codes = [f"{worker},{code}\n" for worker, code in large.execute("select worker, code from visits")]
    (folder / "codes.csv").write_text("".join(["worker,code\n", *codes]), encoding="utf-8")
    with Log.for_writing(folder) as log:  # as the server would have saved them
        log.set_setting("simulated", False)  # so that a later rehearsal is set beside it
        history = LearnerHistory(log)
        saved = log.value("select max(version) from policies")
        for version in range(saved + LESSONS_BETWEEN_SAVES, history.latest_version("learner"), LESSONS_BETWEEN_SAVES):
            history.save("learner", version, history.learner("learner", version))


def _multiply(log: sqlite3.Connection, times: int) -> None:
    dialogues, lessons = (
        log.execute(f"select count(*) from {name}").fetchone()[0] for name in ("dialogues", "lessons")
    )
    copies = [{"copy": copy, "shift": copy * dialogues, "taught": copy * lessons} for copy in range(1, times)]
    for table, fresh in FRESH.items():
        columns = ", ".join(fresh.get(name, f'"{name}"') for _, name, *_ in log.execute(f"pragma table_info({table})"))
        log.execute(f"create temp table original_{table} as select * from {table}")
        log.executemany(f"insert into {table} select {columns} from original_{table}", copies)


def measure(line: str, folder: Path) -> str:
    log, started, longest_wait = folder / "study.db", perf_counter(), 0.0
    with (
        closing(sqlite3.connect(log if log.exists() else ":memory:", timeout=600, isolation_level=None)) as writer,
        tempfile.TemporaryFile() as errors,
    ):
        command = [*COMMAND, *line.split()]
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors)
        assert process.stdin
        with process.stdin:
            process.stdin.write(b"y\n")
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            asked = perf_counter()
            writer.executescript("begin immediate; rollback")
            longest_wait = max(longest_wait, perf_counter() - asked)
            sleep(0.005)
        _, process.returncode, usage = ended
        errors.seek(0)
        assert process.returncode == 0, f"crowdstage {line}: {errors.read().decode()}"
    return (
        f"{perf_counter() - started:6.2f} s   CPU {usage.ru_utime + usage.ru_stime:6.2f} s   "
        f"largest process {usage.ru_maxrss / 1024:4.0f} MB   lock {1000 * longest_wait:4.0f} ms   {line}"
    )


def measure_each(lines: Iterable[str], folder: Path, only: str) -> None:
    """Time the commands with `only` in them. The earlier ones of their lines are run too, and not shown."""
    for line in lines:
        commands = line.split("; ")
        while any(only in command for command in commands):
            figures = measure(command := commands.pop(0), folder)
            if only in command:
                print(figures, flush=True)


def write_table(path: Path, size: int) -> None:
    """Write the example's restaurants over and over, with a name for each row."""
    header, *rows = csv.reader((EXAMPLES / "restaurants.csv").read_text(encoding="utf-8").splitlines())
    named = ([f"{name} {number}", *rest] for number, (name, *rest) in zip(range(size), cycle(rows)))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *named])


def every_command(command: click.Command, words: str = "") -> Iterator[str]:
    if not isinstance(command, click.Group):
        yield words
        return
    for name, verb in command.commands.items():
        yield from every_command(verb, f"{words} {name}".strip())


def study_of(size: int, folder: Path, kept: Path | None) -> Path:
    """Put a study of this size in `folder`. It is made only once if there is a folder for it to be `kept` in."""
    if not (original := (kept or folder) / f"study of {size}").exists():
        with ProcessPoolExecutor(1) as apart:  # this process stays small, since a child's peak includes it
            apart.submit(make_study, original, size).result()
    study = Path(shutil.copytree(original, folder / str(size)))
    print(f"\n{size:,} dialogues, {(study / 'study.db').stat().st_size / 1e6:.0f} MB")
    return study


def parser_of_sizes(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sizes", nargs="*", type=int, default=[20, 10_000], metavar="DIALOGUES")
    parser.add_argument("--keep", type=Path, help="A folder that keeps the studies for the next run.")
    return parser


if __name__ == "__main__":
    parser = parser_of_sizes(__doc__)
    parser.add_argument("--only", default="", help="Just the commands with this in them.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, names = Path(name), list(every_command(crowdstage.main))
        shutil.copy(EXAMPLES / "grid.toml", scratch)
        if options.only in "--help":
            print("The slowest help\n" + max(measure(f"{name} --help", scratch) for name in ["", *names]))
        measure_each(WITHOUT_A_LOG, scratch, options.only)
        for size in options.sizes:
            study = study_of(size, scratch, options.keep)
            write_table(study / "table.csv", size)
            measure_each(ON_A_STUDY, study, options.only)
    timed = "; ".join(["", *WITHOUT_A_LOG, *ON_A_STUDY])
    print("\nNot timed here:", ", ".join(name for name in names if f"; {name}" not in timed))
