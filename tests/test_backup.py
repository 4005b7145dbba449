import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from conftest import QUIET_STUDY, eventually, run
from workers import Worker

from analysis import Log, back_up
from analysis.files import backups


def test_a_backup_taken_under_traffic_is_whole_and_restores(serve, restaurants, tmp_path, tmp_path_factory):
    server, enough, acknowledged = serve(restaurants + QUIET_STUDY, places=1000), Event(), []
    waiting = Worker(server, "waiting")
    waiting.say("hello")
    backup = tmp_path_factory.mktemp("elsewhere") / "backup.db"

    def work(name):
        while not enough.is_set():
            worker = Worker(server, f"{name}{len(acknowledged)}")
            acknowledged.append(worker.do_task()["code"])

    with ThreadPoolExecutor() as pool:
        traffic = [pool.submit(work, name) for name in "abc"]
        try:
            for finished in range(1, 11, 2):
                eventually(lambda finished=finished: len(acknowledged) >= finished)
                before = set(acknowledged)
                assert run("backup", tmp_path, "--out", backup).exit_code == 0
                assert list(backup.parent.iterdir()) == [backup]
                with closing(sqlite3.connect(backup)) as copy:
                    assert copy.execute("pragma integrity_check").fetchall() == [("ok",)]
                    assert copy.execute("pragma foreign_key_check").fetchall() == []
                    assert before <= {code for (code,) in copy.execute("select code from visits where status = 'done'")}
                    of_finished = "join dialogues on id = dialogue where status = 'finished'"
                    counted = copy.execute(f"select sum(turns) from stages {of_finished}").fetchone()
                    assert counted == copy.execute(f"select count(*) from turns {of_finished}").fetchone()
        finally:
            enough.set()
    assert [future.result() for future in traffic] == [None] * 3

    transcript = waiting.state["transcript"]
    waiting.say("this came after the backup")
    server.kill()
    for path in tmp_path.glob("study.db*"):
        path.unlink()
    shutil.copy(backup, tmp_path / "study.db")
    server.start()
    waiting.connect()
    assert waiting.state["transcript"] == transcript
    assert waiting.do_task()["code"]


@pytest.fixture
def study(tmp_path):
    for name in ("study", "other"):
        (tmp_path / name).mkdir()
        Log.for_writing(tmp_path / name).close()
    return tmp_path / "study"


def test_a_backup_replaces_only_an_earlier_one_of_its_own_study(study, tmp_path):
    back_up(tmp_path / "other", tmp_path / "others.db")
    shutil.copy(study / "study.db", tmp_path / "served elsewhere.db")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link.db").symlink_to(study / "study.db")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for out in (*before, study / "study.db-wal"):
        result = run("backup", study, "--out", out)
        assert (result.exit_code, "would overwrite" in result.stderr) == (2, True), out
    assert {path: path.read_bytes() for path in before} == before
    assert "the backup failed" in run("backup", study, "--out", tmp_path / "nowhere" / "backup.db").stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_backup_leaves_the_last_one_as_it_was(study, tmp_path, monkeypatch, stop):
    def copy_and_stop(log, path):
        path.write_bytes(b"half")
        signal.raise_signal(stop)

    back_up(study, tmp_path / "backup.db")
    before = {path: path.read_bytes() for path in tmp_path.glob("*backup*")}
    monkeypatch.setattr(backups, "_copy", copy_and_stop)
    assert "Aborted" in run("backup", study, "--out", tmp_path / "backup.db").stderr
    assert {path: path.read_bytes() for path in tmp_path.glob("*backup*")} == before


def test_a_backup_clears_what_a_killed_one_left(study, tmp_path):
    for scratch, written in ((".backup.db.killed00", 0), (".backup.db.underway", None)):
        (tmp_path / scratch).mkdir()
        (tmp_path / scratch / "backup.db").write_text("half")
        os.utime(tmp_path / scratch / "backup.db", None if written is None else (written, written))
    back_up(study, tmp_path / "backup.db")
    assert [path.name for path in tmp_path.glob(".backup*")] == [".backup.db.underway"]
