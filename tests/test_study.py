from collections import Counter

import pytest
from conftest import run, run_json

from simulator import Condition
from webchat import Study
from webchat.study.assignment import assign

CONDITION = '[[conditions]]\nname = "a"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONDITION + "eror_rate = 0.1", "condition 1, eror_rate is not a key. Did you mean 'error_rate'?"),
        (CONDITION + "error_rate = 15", "error_rate cannot be 15. Write a fraction from 0 to 1"),
        (CONDITION + "error_rate = nan", "error_rate cannot be nan"),
        (CONDITION + "error_rate = 15%", "in `error_rate = 15%`"),
        (CONDITION + 'policy = "gpsarssa"', "policy: There is no policy 'gpsarssa'. Did you mean 'gpsarsa'?"),
        (CONDITION + 'policy = "gone.npz"', "no such policy file"),
        (CONDITION + "learn = true", "learn: handcrafted cannot learn"),
        (CONDITION + 'learn = "yes"', "learn cannot be 'yes'. Write true, false, or a number"),
        (CONDITION + "seed = 3", "seed is in the wrong place. Move it above the first [[conditions]]"),
        (CONDITION * 2, "condition 2, name: 'a' is used twice"),
        ('[[conditions]]\npolicy = "random"', "name is missing"),
        ('[conditions]\nname = "a"', "headed [[conditions]]"),
        ('domain = "hotels"', "domain 'hotels' is not a folder"),
        ('timetable = "gone.npz"', "timetable 'gone.npz' is not there"),
        ("pay_per_task = 0.125", "pay_per_task: 0.125 is not a sum of money"),
        ('currency = "$"', "Write three capital letters"),
        ('[[questions]]\nname = "q"\nlable = "Why?"', "questions[1].lable is not a key. Did you mean 'label'?"),
        ('[[questions]]\nname = "comment"\nlabel = "Why?"', "'comment' is already in use"),
        ("[prolific]\nfilter = []", "prolific.filter is not a key. Did you mean 'filters'?"),
        ("seed = 9223372036854775808", "at most 18 digits"),
        pytest.param(CONDITION * 51, "conditions has 51 entries, and the limit is 50", id="many"),
        ('stages = ["connection", "detials"]', "stages names 'detials', which is unknown. Did you mean 'details'?"),
        ('stages = ["details"]', "stages has a stage that asks for details"),
        ("version = 2", "Upgrade crowdstage"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    for command in (["batch", "new", "b", "--study", tmp_path], ["serve", tmp_path]):
        result = run(*command)
        assert (result.exit_code, "study.toml" in result.stderr, message in result.stderr) == (2, True, True), (
            result.stderr
        )


def test_batches_are_made_listed_and_paused(tmp_path):
    run("init", tmp_path)
    made = run("batch", "new", "pilot", "--study", tmp_path, "--places", 4, "--tasks", 2)
    assert made.stdout == "http://127.0.0.1:8000/task/pilot\n"
    assert "already a batch" in run("batch", "new", "pilot", "--study", tmp_path).stderr
    assert "goes into a link" in run("batch", "new", "a/b", "--study", tmp_path).stderr
    assert "Did you mean 'pilot'?" in run("batch", "pause", "pilto", "--study", tmp_path).stderr
    run("batch", "pause", "pilot", "--study", tmp_path)
    (batch,) = run_json("batch", "list", "--study", tmp_path)
    assert (batch["status"], batch["places"], batch["tasks"]) == ("paused", 4, 2)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_task_meets_each_condition_and_each_worker_several(count):
    study = Study(conditions=[Condition(name=str(number)) for number in range(count)])
    plan = {(seat, position): assign(study, 1, seat, position) for seat in range(5 * count) for position in range(1, 7)}
    assert set(Counter((block, position, c.name) for (_, position), (block, c) in plan.items()).values()) == {1}
    for seat in range(5 * count):
        assert len({plan[seat, position].condition.name for position in range(1, count + 1)}) == count
