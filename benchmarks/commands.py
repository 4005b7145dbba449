"""Time the researcher's commands, start-up included: python -m benchmarks.commands [DIALOGUES ...] [--only WORD]

Each study is copies of one rehearsal of the default study, with ten dialogues for each worker. `lock` is the longest
that a writer, such as the server, had to wait meanwhile. Nobody is chatting, so `forget` also rewrites the file.
It needs POSIX, for a process's CPU time and memory.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from time import perf_counter, sleep

import click

import crowdstage
from benchmarks import COMMAND

GRID = Path(__file__).resolve().parents[1] / "examples" / "grid.toml"
WORKERS, TASKS = 10, 10  # of the rehearsal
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
COMMANDS = """
batch new second
batch list
batch workers rehearsal
batch pause rehearsal
batch rows rehearsal
batch review rehearsal
batch review codes.csv
batch exclude rehearsal simulated-2 --reason careless
batch owed rehearsal
batch pay rehearsal --by-hand
batch bonus rehearsal --amount 1 --reason thanks --by-hand
batch ledger rehearsal
backup . --out backup.db
report . --json
report . --out report.html
export . --format csv --out outcomes.csv
export . --format jsonl --out dialogues.jsonl
export . --format convlab --out dataset
export . --format release --out release
import release --out release.db
import dialogues.jsonl --out lines.db
report outcomes.csv
power .
calibrate .
replay .
parse .
rehearse . --workers 2 --tasks 2
forget simulated-1 --yes
""".strip().splitlines()
WITHOUT_A_LOG = ["init new", "power", "power --check", f"experiment {GRID.name} --repeats 2 --dialogues 50"]


def make_study(folder: Path, dialogues: int) -> None:
    from analysis import Log
    from analysis.log.learners import LearnerHistory
    from webchat.chat.learners import LESSONS_BETWEEN_SAVES

    workers = min(max(dialogues // TASKS, 2), WORKERS)
    folder.mkdir(parents=True)
    for arguments in (["init", "."], ["rehearse", ".", f"--workers={workers}", f"--tasks={TASKS}"]):
        subprocess.run([*COMMAND, *arguments], cwd=folder, check=True, capture_output=True)
    with Log.for_reading(folder, rehearsal=True) as rehearsal, closing(sqlite3.connect(folder / "study.db")) as large:
        rehearsal.conn.backup(large)
        _multiply(large, dialogues // (workers * TASKS))
        large.execute("update batches set reward = 800, places = (select count(*) from visits)")
        large.execute("update visits set earned = 800")
        large.commit()
        codes = [f"{worker},{code}\n" for worker, code in large.execute("select worker, code from visits")]
    (folder / "codes.csv").write_text("".join(["worker,code\n", *codes]), encoding="utf-8")
    with Log.for_writing(folder) as log:  # as the server would have saved them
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


def every_help(command: click.Command, line: str = "") -> Iterator[str]:
    yield f"{line} --help"
    for name, verb in getattr(command, "commands", {}).items():
        yield from every_help(verb, f"{line} {name}".strip())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[20, 20_000], metavar="DIALOGUES")
    parser.add_argument("--only", default="", help="Just the commands with this in them.")
    parser.add_argument("--keep", type=Path, help="A folder that keeps the studies for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copy(GRID, scratch)
        if options.only in "--help":
            print("The slowest help\n" + max(measure(line, scratch) for line in every_help(crowdstage.main)))
        for line in WITHOUT_A_LOG:
            if options.only in line:
                print(measure(line, scratch), flush=True)
        for size in options.sizes:
            if not (original := (options.keep or scratch) / f"study of {size}").exists():
                with ProcessPoolExecutor(1) as apart:  # this process stays small, since a child's peak includes it
                    apart.submit(make_study, original, size).result()
            study = Path(shutil.copytree(original, scratch / str(size)))
            print(f"\n{size:,} dialogues, {(study / 'study.db').stat().st_size / 1e6:.0f} MB")
            for line in COMMANDS:
                if options.only in line:
                    print(measure(line, study), flush=True)
