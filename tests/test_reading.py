"""Reading a log never changes its folder, and writing one never goes astray."""

import os
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from conftest import QUIET_STUDY, run, run_json
from filelock import FileLock
from test_release import released  # noqa: F401
from workers import Worker, join

from analysis import Log, back_up

NOBODY = 65534
LEFTOVERS = [(), ("-wal",), ("-wal", "-shm")]


def contents(folder):
    """The -shm file is SQLite's scratch space, so only its presence counts."""
    return {path.name: path.name.endswith("-shm") or path.read_bytes() for path in folder.iterdir()}


def copy_as_a_crash_leaves_it(study, folder, leftovers):
    with closing(sqlite3.connect(study / "study.db", isolation_level=None)) as server:
        server.execute("pragma journal_mode = wal")
        server.execute("update study set value = '\"Latest\"' where key = 'title'")
        if not leftovers:
            server.execute("pragma wal_checkpoint(truncate)")
        for suffix in ("", *leftovers):
            shutil.copyfile(study / f"study.db{suffix}", folder / f"study.db{suffix}")


@contextmanager
def read_only(folder):
    for path in folder.iterdir():
        path.chmod(0o444)
    folder.chmod(0o555)
    is_root = os.geteuid() == 0  # who may write anywhere
    if is_root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        with pytest.raises(PermissionError):
            (folder / "new").touch()
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        folder.chmod(0o700)


@pytest.mark.parametrize(
    "command",
    [
        "report dining --simulations 10 --json",
        "export dining --format jsonl",
        "export dining --format convlab --out dataset",
        "replay dining",
        "parse dining",
        "backup dining --out backup.db",
        "calibrate dining",
        "power dining",
    ],
)
def test_a_command_that_reads_an_old_log_leaves_its_folder_as_it_was(released, command):  # noqa: F811
    with closing(sqlite3.connect("dining/study.db")) as log:
        log.execute("pragma journal_mode = wal")
    before = contents(released / "dining")
    result = run(*command.split())
    assert result.exit_code == 0, result.output
    assert contents(released / "dining") == before


@pytest.mark.skipif(not hasattr(os, "setresuid"), reason="needs Linux's user IDs")
@pytest.mark.parametrize("leftovers", LEFTOVERS)
@pytest.mark.parametrize("is_old", [True, False])
def test_a_log_is_read_whole_in_any_folder(released, leftovers, is_old):  # noqa: F811
    def read():
        with Log.for_reading(folder) as log:
            assert (log.setting("title"), list(log.conditions())) == ("Latest", ["baseline", "learner"])
        with tempfile.TemporaryDirectory() as elsewhere:
            back_up(folder, Path(elsewhere, "backup.db"))
            with Log.for_reading(Path(elsewhere, "backup.db")) as log:
                assert log.setting("title") == "Latest"
        assert contents(folder) == before

    if not is_old:
        Log.for_writing(released / "dining").close()
    with tempfile.TemporaryDirectory() as scratch:  # where another user can reach it
        copy_as_a_crash_leaves_it(released / "dining", folder := Path(scratch), leftovers)
        before = contents(folder)
        read()
        with read_only(folder):
            read()


def test_a_log_is_not_upgraded_under_an_older_server(released):  # noqa: F811
    before = (released / "dining" / "study.db").read_bytes()
    with FileLock(released / "dining" / ".serving"):
        assert "served by an earlier crowdstage" in run("batch", "owed", "main", "--study", "dining").stderr
        assert run("export", "dining").exit_code == 0
    assert (released / "dining" / "study.db").read_bytes() == before
    assert run("batch", "owed", "main", "--study", "dining").exit_code == 0


@pytest.mark.parametrize(("was", "becomes"), [(None, 0o600), (0o644, 0o600), (0o660, 0o660)])
def test_a_log_is_private_unless_it_was_given_to_a_group(tmp_path, was, becomes):
    if was:
        Log.for_writing(tmp_path).close()
        (tmp_path / "study.db").chmod(was)
    with Log.for_writing(tmp_path):
        assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("study.db*")] == [becomes] * 3


def test_nobody_gets_a_code_while_the_served_folder_is_replaced(serve, restaurants, tmp_path, tmp_path_factory):
    worker = Worker(server := serve(restaurants + QUIET_STUDY), "ann")
    while worker.state["status"] == "chatting":
        worker.do_stage()
    tmp_path.rename(aside := tmp_path_factory.mktemp("aside") / "study")
    shutil.copytree(aside, tmp_path)
    assert worker.send("survey", answers={})["error"] == "unavailable"
    assert join(server, "bob").status_code == 503
    server.restart()
    worker.connect()
    assert worker.send("survey", answers={})["code"] == server.json("batch", "workers", "main")[0]["code"]


def test_a_lone_log_is_parsed_in_its_own_domain(released):  # noqa: F811
    in_its_folder = run_json("parse", "dining")
    back_up("dining", "old.db")
    assert "ran on the domain '../restaurants'" in run("parse", "old.db").stderr
    assert run("batch", "new", "second", "--study", "dining").exit_code == 0
    for lone in ("new.db", "trips/beside another study.db"):
        back_up("dining", lone)
        assert run_json("parse", lone) == in_its_folder

    with Log.for_writing(released / "trips") as log:
        log.set_setting("design", log.setting("design") | {"timetable": "of another city"})
    back_up("trips", "trips.db")
    assert "ran with its own timetable" in run("parse", "trips.db").stderr
