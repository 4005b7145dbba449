"""A running study refuses real changes to its design, and is never locked by an upgrade."""

import json

import pytest
from conftest import Server, run
from pydantic import create_model
from test_release import released  # noqa: F401
from workers import Worker

import analysis.log.database
from analysis import Log
from analysis.log.conditions import add_condition
from simulator.conditions import Condition
from webchat import StudyResources, load_study
from webchat.study.settings import follows_study_file

pytestmark = pytest.mark.usefixtures("released")


def new_batch(name):
    return run("batch", "new", name, "--study", "dining", "--tasks", 1)


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("users.toml", "ask = 2", "ask = 1", "stages"),
        ("users.toml", "area = 0.7", "area = 0.6", "the goals"),
        ("users.toml", "[sources]", "[noise]\nlongest_list = 3\n[sources]", "the noise"),
        ("users.toml", "[sources]", "[reward]\nturn = -2\n[sources]", "the reward"),
        ("table.csv", "555 0110", "555 0999", "domain"),
    ],
)
def test_a_released_study_refuses_a_real_change(tmp_path, file, old, new, part):
    edit(tmp_path / "restaurants" / file, old, new)
    assert f"{part} has changed since workers began" in new_batch("second").stderr


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("[slots.food]", '[slots.food]\nbefore = ["serving"]', "slots.food"),
        ("[slots.food]", '[slots.food]\nphrase = "{value} cooking"', "slots.food"),
        ("[understanding]", '[understanding]\n"thankyou()" = ["ta"]', "understanding"),
    ],
)
def test_a_table_keeps_its_words_and_templates(tmp_path, old, new, part):
    assert new_batch("second").exit_code == 0
    edit(tmp_path / "restaurants" / "domain.toml", old, new)
    assert f"{part} in domain.toml has changed" in new_batch("third").stderr


def test_comments_titles_and_defaults_written_out_are_no_change(tmp_path):
    assert new_batch("second").exit_code == 0
    edit(tmp_path / "restaurants" / "domain.toml", "[slots.food]", "# A note\n[slots.food]\nbefore = []")
    edit(tmp_path / "restaurants" / "users.toml", "Find one", "Find it")
    edit(tmp_path / "restaurants" / "users.toml", "[sources]", "[reward]\nturn = -1\n[sources]")
    assert new_batch("third").exit_code == 0


def test_a_key_that_a_later_release_adds_is_no_change(tmp_path):
    with Log.for_writing(tmp_path / "dining") as log:
        metadata, batch = log.setting("metadata"), log.row("select * from batches where name = 'main'")
        del metadata["noise"]["longest_list"], metadata["goals"]["find"]["one_of"], metadata["task"]["turn_limit"]
        log.set_setting("metadata", metadata)
    settings = json.loads(batch["settings"])
    del settings["contact"], settings["conditions"][0]["confusions"]
    resources = StudyResources(tmp_path / "dining", load_study(tmp_path / "dining"))
    assert follows_study_file(batch | {"settings": json.dumps(settings)}, resources)
    assert not follows_study_file(batch | {"settings": json.dumps(settings | {"contact": "me"})}, resources)
    assert new_batch("second").exit_code == 0


def test_a_new_key_of_a_condition_needs_no_column(tmp_path, monkeypatch):
    later = create_model("Later", __base__=Condition, mood=(str, "calm"))
    monkeypatch.setattr(analysis.log.database, "Condition", later)
    monkeypatch.setattr(analysis.log.database, "_condition", analysis.log.database._condition.__wrapped__)
    with Log.for_writing(tmp_path / "dining") as log:
        add_condition(log, later(name="new", mood="cross", learn=3))
        assert log.conditions()["new"] == later(name="new", mood="cross", learn=3)
        assert log.conditions()["baseline"].mood == "calm"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ZZ9 1EJ", "ZZ9 1EJ,closed,check in May"),  # refused today
        ("Amber Lantern,", "Amber Lantern,,,,,,\n,"),  # a row that is left out today
    ],
)
def test_a_released_study_keeps_its_rows_when_its_table_is_read_otherwise(tmp_path, caplog, old, new):
    edit(table := tmp_path / "restaurants" / "table.csv", old, new)
    with Log.for_reading(tmp_path / "dining") as log:
        rows = log.setting("sketch")["tables"]
    assert run("rehearse", tmp_path / "dining", "--workers", 1, "--tasks", 1).exit_code == 0  # it upgrades the log
    for name in ("second", "third"):
        assert new_batch(name).exit_code == 0
    assert caplog.text.count("keeps the rows in its log") == 3
    server = Server(tmp_path / "dining")
    try:
        worker = Worker(server, "newcomer", batch="third")
        assert worker.do_task()["code"]
        worker.socket.disconnect()
    finally:
        server.kill()
    with Log.for_reading(tmp_path / "dining") as log:
        assert log.setting("sketch")["tables"] == rows
    edit(table, "555 0113", "555 0999")
    assert new_batch("fourth").exit_code == 2


def test_a_task_list_that_is_now_refused_does_not_stop_a_restart(serve, restaurants, tmp_path, caplog):
    (tasks := tmp_path / "tasks.csv").write_text("food\nThai\n")
    server = serve(f'{restaurants}stages = ["find"]\ntask_list = {json.dumps(str(tasks))}\n')
    Worker(server, "ann").socket.disconnect()
    tasks.write_text("food\nThai,closed,check in May\n")
    server.restart()
    assert "keep their own copy" in caplog.text
    worker = Worker(server, "ann")
    assert worker.do_task()["code"]
    worker.socket.disconnect()


def test_a_listed_task_that_lacks_a_later_key_is_no_change(tmp_path):
    (tmp_path / "dining" / "tasks.csv").write_text("task,food\none,Thai\none,Italian\n")
    edit(tmp_path / "dining" / "study.toml", "version = 1", 'task_list = "tasks.csv"')
    resources = StudyResources(tmp_path / "dining", load_study(tmp_path / "dining"))
    task = json.loads(resources.files.tasks[0])
    del task["name"], task["stages"][0]["scenario"]
    files = json.dumps(resources.files._asdict() | {"tasks": [json.dumps(task)]})
    assert follows_study_file({"settings": resources.study.model_dump_json(), "files": files}, resources)
