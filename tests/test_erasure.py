"""Erasure is done when the worker is told that it is, and never blends two policies in one comparison."""

import pytest
from conftest import QUIET_STUDY, run, run_json
from workers import Worker

from analysis import Log
from analysis.log.erasure import scrub
from analysis.log.learners import met_a_changed_policy

FROZEN_AFTER_TWO = QUIET_STUDY.replace("learn = true", "learn = 2")


def is_on_disk(server, text):
    return any(text.encode() in path.read_bytes() for path in server.folder.glob("study.db*"))


def test_the_page_says_erased_only_when_no_file_has_the_text(serve, restaurants):
    server = serve(restaurants + QUIET_STUDY)
    ann, bob, still_at_work = (Worker(server, name) for name in ("ann", "bob", "cat"))
    for worker, text in ((ann, "I am Zebediah"), (bob, "I am Quuxley"), (still_at_work, "hello")):
        worker.say(text)
    assert "has been erased" in ann.tell("withdraw", erase=True)["notice"]
    assert not is_on_disk(server, "Zebediah")

    with Log.for_reading(server.folder):  # whose snapshot keeps the old pages
        assert "will be overwritten soon" in bob.tell("withdraw", erase=True)["notice"]
        with Log.for_writing(server.folder) as log:
            size = (server.folder / "study.db-wal").stat().st_size
            assert not scrub(log)
            assert (server.folder / "study.db-wal").stat().st_size == size
    with Log.for_writing(server.folder) as log:
        assert scrub(log, attempts=20)
    bob.connect()
    assert "has been erased" in bob.state["notice"]
    assert not is_on_disk(server, "Quuxley")


@pytest.mark.parametrize(("before", "after", "left_out"), [(4, 2, "late"), (2, 4, "early"), (4, 0, None)])
def test_forgetting_a_teacher_splits_a_frozen_learners_dialogues(serve, restaurants, before, after, left_out):
    server = serve(restaurants + FROZEN_AFTER_TWO, places=50)
    for group, size in (("teacher", 4), ("early", before), ("late", after)):
        if group == "late":
            (teacher,) = server.rows("select worker from lessons join dialogues on id = dialogue limit 1")
            assert server.run("forget", teacher["worker"], "--yes").exit_code == 0
        for number in range(size):
            Worker(server, f"{group}-{number}").do_task()
    sql = "select id from dialogues where condition = 'learner' and worker like ?"
    with Log.for_reading(server.folder) as log:
        assert met_a_changed_policy(log) == [row["id"] for row in log.rows(sql, f"{left_out}-%")]

    (exported := server.folder / "stages.csv").write_text(run("export", server.folder).stdout)
    for report in (run_json("report", server.folder, "--simulations", 10), run_json("report", exported)):
        (comparison,) = report["primary"]["comparisons"]
        assert (comparison["n"], comparison["frozen_only"]) == (2, True)
        assert comparison["control_n"] <= 3
        assert ("changed the frozen policy of learner" in " ".join(report["notes"])) == bool(left_out)
