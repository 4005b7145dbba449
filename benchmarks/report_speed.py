"""Time `report` on large logs: python benchmarks/report_speed.py [DIALOGUES ...]

The logs are copies of one rehearsal of the default study, each copy with workers and tasks of its own.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from time import perf_counter

from analysis import Log

COMMAND = [sys.executable, "-m", "crowdstage"]
WORKERS, TASKS = 25, 4
# For each table, the columns that must differ in a copy. `shift` is above every ID in the original.
FRESH = {
    "tasks": {"id": "id + :shift", "block": "block + :shift"},
    "visits": {"id": "id + :shift", "worker": "worker || '-' || :shift", "code": "code || :shift"},
    "dialogues": {"id": "id + :shift", "worker": "worker || '-' || :shift", "task": "task + :shift"},
    "turns": {"dialogue": "dialogue + :shift"},
    "stages": {"dialogue": "dialogue + :shift"},
}


def enlarge(study: Path, path: Path, dialogues: int) -> None:
    with Log.for_reading(study, rehearsal=True) as log, closing(sqlite3.connect(path)) as large:
        log.conn.backup(large)
        original = log.value("select count(*) from dialogues")
        for table, fresh in FRESH.items():
            columns = ", ".join(fresh.get(name, f'"{name}"') for name in log.table(table).columns_dict)
            large.execute(f"create temp table original_{table} as select * from {table}")
            shifts = [{"shift": copy * original} for copy in range(1, dialogues // original)]
            large.executemany(f"insert into {table} select {columns} from original_{table}", shifts)
        large.commit()


def measure(label: str, *arguments: str | Path) -> None:
    started = perf_counter()
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"crowdstage {arguments} failed"
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{label:36} {perf_counter() - started:5.1f} s   CPU {cpu:5.1f} s   largest process {megabytes:4.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        study, log, outcomes = Path(scratch), Path(scratch, "large.db"), Path(scratch, "outcomes.csv")
        subprocess.run([*COMMAND, "init", study], check=True, capture_output=True)
        subprocess.run([*COMMAND, "rehearse", study, f"--workers={WORKERS}", f"--tasks={TASKS}"], check=True)
        for size in map(int, sys.argv[1:] or ["10000", "100000"]):
            log.unlink(missing_ok=True)
            enlarge(study, log, size)
            measure(f"{size:,} dialogues, report --json", "report", log, "--json")
            measure(f"{size:,} dialogues, report --out", "report", log, "--out", study / "report.html")
            measure(f"{size:,} dialogues, export", "export", log, "--out", outcomes)
            measure(f"{size:,} dialogues, report on that", "report", outcomes, "--json")
