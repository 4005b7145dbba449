"""A batch that closes itself once its comparison is decided."""

from conftest import eventually, run
from workers import Worker, join

STUDY = """
primary = "clear"

[[conditions]]
name = "old"

[[conditions]]
name = "new"
"""


def rate_two_tasks(server, name):
    worker = Worker(server, name, batch="watched")
    for _ in range(2):
        while worker.state["status"] == "chatting":
            worker.do_stage()
        (row,) = server.rows("select condition from dialogues where worker = ? order by id desc limit 1", name)
        worker.send("survey", answers={"clear": "Agree" if row["condition"] == "new" else "Disagree"})


def test_a_decided_batch_takes_nobody_new_and_those_under_way_finish(serve, restaurants, monkeypatch):
    monkeypatch.setattr("webchat.study.early_stopping.SECONDS_BETWEEN_LOOKS", 0)
    server = serve(restaurants + STUDY)
    assert server.run("batch", "new", "watched", "--places", 50, "--tasks", 2, "--stop-early").exit_code == 0
    slow = Worker(server, "slow", batch="watched")
    slow.say("hello")
    for number in range(10):  # no sooner than the tenth, however plain the difference
        rate_two_tasks(server, f"worker-{number}")
    eventually(lambda: server.rows("select 1 from batches where decided_at not null"))
    assert {row["name"]: row["status"] for row in server.json("batch", "list")} == {"main": "open", "watched": "closed"}
    assert join(server, "late", batch="watched").status_code == 409
    slow.do_task()
    assert slow.do_task()["code"]
    printed = " ".join(run("report", server.folder, "--simulations", 10, "--all").stdout.split())
    assert "stopped as soon as this was decided" in printed and "set to stop once always-valid" in printed


def test_a_batch_with_nothing_to_decide_cannot_stop_early(tmp_path, restaurants):
    for study, options in ((STUDY, ["--pilot"]), ("", [])):
        (tmp_path / "study.toml").write_text(restaurants + study)
        assert "nothing to decide" in run("batch", "new", "a", "--study", tmp_path, "--stop-early", *options).stderr
