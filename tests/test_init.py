"""`init` writes studies that work as they are. test_walk_throughs.py rehearses the other two examples."""

import re
import shlex
import shutil
import tomllib

import pytest
from conftest import ROOT, run, run_json

from dm.errors import InputError
from webchat import init_study, load_study


@pytest.mark.parametrize("options", [(), ("--example", "table")], ids=["plain", "table"])
def test_half_of_the_suggested_rehearsal_ends_in_a_clear_answer_with_room_above_and_below(tmp_path, options):
    folder = tmp_path / "my study"
    *command, workers = shlex.split(re.search(r"crowdstage (rehearse .*)", run("init", folder, *options).stderr)[1])
    rehearsed = run(*command, int(workers) // 2)
    assert rehearsed.exit_code == 0 and len(rehearsed.stdout.splitlines()) <= 2  # with no list of things gone wrong
    (comparison,) = run_json("report", folder, "--simulations", 10)["primary"]["comparisons"]
    assert comparison["verdict"] == "better"
    assert 0.1 < comparison["control_success"] < comparison["success"] < 0.9


def test_the_table_is_swapped_as_the_examples_comment_says(tmp_path, monkeypatch):
    study = init_study(tmp_path, example="table")
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "restaurants.csv", "YOUR-TABLE.csv")
    shutil.copy("YOUR-TABLE.csv", "cottages/table.csv")  # as a reader may try first
    assert "crowdstage domain new" in run("rehearse", ".").stderr
    for command in re.findall(r"#     crowdstage (.*)", study.read_text()):
        assert run(*command.split()).exit_code == 0
    study.write_text(study.read_text().replace('\ndomain = "cottages"', '\ndomain = "mine"'))
    assert run_json("rehearse", ".", "--workers", 1, "--tasks", 1)["finished"] == 1


def test_the_noise_suits_the_domain(tmp_path, restaurants):
    for name, domain, error_rate in [("a", "travel", 0.1), ("b", tomllib.loads(restaurants)["domain"], 0.4)]:
        init_study(tmp_path / name, domain)
        assert {condition.error_rate for condition in load_study(tmp_path / name).conditions} == {error_rate}


def test_a_new_study_can_have_another_noise_level(tmp_path):
    init_study(tmp_path, error_rate=0.15)
    assert [condition.error_rate for condition in load_study(tmp_path).conditions] == [0.15, 0.15]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ((), "study.toml"),
        ((), "workers.toml"),
        (("--example", "tools"), "policy.md"),
        (("--example", "thesis"), "stops.csv"),
        (("--example", "table"), "workers.toml"),
        (("--example", "table"), "cottages/table.csv"),
    ],
)
def test_no_file_is_overwritten_and_nothing_is_half_written(tmp_path, options, name):
    (mine := tmp_path / name).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    assert "already exists" in run("init", tmp_path, *options).stderr
    assert {path: path.read_text() for path in tmp_path.rglob("*.*")} == {mine: "mine"}


def test_a_study_file_that_was_deleted_can_be_written_again(tmp_path):
    init_study(tmp_path).unlink()
    assert init_study(tmp_path).is_file()


def test_an_example_takes_no_domain_and_has_a_known_name(tmp_path):
    refused = run("init", tmp_path, "--example", "table", "--domain", "transit")
    assert refused.exit_code == 2 and "has its own domain" in refused.stderr
    with pytest.raises(InputError, match="Did you mean 'tools'"):
        init_study(tmp_path, example="tool")
    assert list(tmp_path.iterdir()) == []
