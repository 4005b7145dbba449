"""Importing τ-bench's results, ConvLab's datasets and our own exports. The files here are invented."""

import json
import zipfile
from pathlib import Path

import pytest
from conftest import run, run_json
from test_release import released  # noqa: F401

import analysis
from analysis import Log

EXPORTS = {"csv": "x.csv", "jsonl": "x.jsonl", "convlab": "x", "release": "x"}


def trial(task, number, reward, traj=None):
    call = {"id": "c1", "type": "function", "function": {"name": "cancel", "arguments": '{"order": "A1"}'}}
    usual = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Cancel A1, café"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "name": "cancel", "content": '{"status": "cancelled"}'},
        {"role": "assistant", "content": "Done."},
        {"role": "user", "content": "###STOP###"},
    ]
    info = {"error": "Timeout"} if traj == [] else {"task": {"instruction": f"You want {task}.", "actions": []}}
    return {"task_id": task, "reward": reward, "info": info, "traj": usual if traj is None else traj, "trial": number}


def results(*rewards):
    return [trial(task, number, reward) for task, own in enumerate(rewards) for number, reward in enumerate(own)]


def chat(number, *speakers, **more):
    turns = [{"speaker": who, "utterance": f"line {at}", "utt_idx": at} for at, who in enumerate(speakers)]
    return {"dataset": "toy", "data_split": "train", "dialogue_id": f"toy-train-{number}", "turns": turns, **more}


def save(name, value):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value, indent=2), encoding="utf-8")
    return name


def imported(*arguments, out="new.db"):
    result = run("import", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return out


def means(report):
    return {(o["name"], c["name"]): (c["n"], c["mean"], c["low"]) for o in report["outcomes"] for c in o["conditions"]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_tau_bench_is_simulated_and_keeps_its_tasks_and_trials():
    crashed = trial(2, 1, 0.0, traj=[])
    save("tool-calling-m-0.0_range_0--1_user-u-llm_0101.json", [*results([1, 1], [1, 0.5], [1]), crashed])
    log = imported("tool-calling-m-0.0_range_0--1_user-u-llm_0101.json", save("other.json", results(*[[0, 0]] * 3)))
    report = run_json("report", log)
    first, second = report["conditions"]
    assert (first["name"], first["dialogues"], second["name"]) == ("tool-calling-m-0.0", 6, "other")
    assert first["pass_k"] == pytest.approx([4 / 6, 1 / 3])
    assert report["simulated"] and "imported from τ-bench" in report["methods"]
    assert [outcome["name"] for outcome in report["outcomes"]] == ["whole_task", "turns"]
    assert [report["simulator"], report["procedure"], first["costs"], report["analysed"]["workers"]] == [None] * 4
    line = json.loads(run("export", log, "--format", "jsonl").stdout.splitlines()[0])
    assert line["calls"][0]["result"] == {"status": "cancelled"} and line["stages"][0]["scenario"] == "You want 0."
    page = analysis.as_html(analysis.report(log))
    assert (page.count(">Succeeded</span>"), page.count(">Failed</span>")) == (4, 8)


def test_a_react_agents_thoughts_and_results_are_not_turns():
    traj = [
        {"role": "user", "content": "Cancel A1"},
        {"role": "assistant", "content": 'Thought:\nHm\nAction:\n{"name": "cancel", "arguments": {"order": "A1"}}'},
        {"role": "user", "content": "API output: Error: sent"},
        {"role": "assistant", "content": 'Action:\n{"name": "respond", "arguments": {"content": "Too late."}}'},
    ]
    with Log.for_reading(Path(imported(save("react.json", [trial(0, 0, 0, traj)])))) as log:
        (turn,) = log.rows("select * from turns")
    assert turn["reply"] == "Too late."
    assert json.loads(turn["look_ups"]) == [
        {"tool": "cancel", "arguments": {"order": "A1"}, "result": {"error": "sent"}}
    ]


def test_a_report_on_json_says_to_import_it():
    assert "crowdstage import a.json --out results.db" in run("report", save("a.json", results([1]))).stderr


def test_a_convlab_dataset_has_turns_and_no_success():
    Path("toy").mkdir()
    with zipfile.ZipFile("toy/data.zip", "w") as archive:
        chats = [chat(0, "user", "system", "user"), chat(1, "system", "user", "system", goal={"description": "Eat."})]
        archive.writestr("data/dialogues.json", json.dumps(chats))
    Path("toy").rename("my downloads")
    for source in ("my downloads", "my downloads/data.zip"):
        assert f"crowdstage import '{source}' --out results.db" in run("report", source).stderr
    report = analysis.report(imported("my downloads"))
    assert report["title"] == chats[0]["dataset"]
    assert not report["simulated"] and report["conditions"][0]["stages"] == []
    assert [(one["name"], one["conditions"][0]["mean"]) for one in report["outcomes"]] == [("turns", 1.5)]
    assert "Eat." in (page := analysis.as_html(report)) and "Failed" not in page
    assert "without its domain" in run("calibrate", "new.db", "--out", "users.toml").stderr


@pytest.mark.parametrize("records", [results([1, 0], [1, 1]), [chat(0, "user"), chat(1, "user", "system", "user")]])
@pytest.mark.parametrize("form", EXPORTS)
def test_an_imported_log_is_exported_in_every_format(records, form):
    before, path = run_json("report", imported(save("some.json", records))), EXPORTS[form]
    assert run("export", "new.db", "--format", form, "--out", path).exit_code == 0
    after = run_json("report", path if form == "csv" else imported(path, out="again.db"))
    assert (means(after), after["simulated"], after["analysed"]) == (
        means(before),
        before["simulated"],
        before["analysed"],
    )


def test_our_own_exports_give_the_same_outcomes(released):  # noqa: F811
    name = "dining"  # whose learner has frozen
    before = run_json("report", name, "--simulations", 10)
    for form, path in {"csv": "x.csv", "jsonl": "x.jsonl", "convlab": "x"}.items():
        assert run("export", name, "--format", form, "--out", path).exit_code == 0
        after = run_json("report", path if form == "csv" else imported(path, out=f"{form}.db"))
        unknown = {outcome for outcome, _ in means(before).keys() - means(after).keys()}
        assert means(after).items() <= means(before).items() and not unknown & {"turns", "whole_task"}
        assert form == "csv" or unknown == {"reward", "minutes"}
    assert "cannot be pooled" in run("report", name, "jsonl.db").stderr


def test_the_first_releases_lines_are_read_as_powershell_saves_them():
    line = {"worker": "w-1", "batch": "main", "status": "finished", "simulated": False, "task": 1, "survey": None}
    line["turns"] = [{"speaker": "system", "text": "Hi"}, {"speaker": "user", "text": "Café?"}]
    lines = [
        line | {"id": at, "condition": name, "policy_version": at, "stages": [{"name": "goal", "success": bool(at)}]}
        for at, name in enumerate(["rules", "learner"])
    ]
    Path("old.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-16")
    (row,) = run_json("report", imported("old.jsonl"))["primary"]["comparisons"]
    assert (row["difference"], row["verdict"]) == (1, "descriptive")


def test_files_of_one_name_are_compared_or_pooled_only_when_told_which():
    files = save("a/results.json", results(*[[1, 1], [0, 1]] * 10)), save("b/results.json", results(*[[0, 0]] * 20))
    assert "Give --name for each" in run("import", *files, "--out", "new.db").stderr
    (pooled,) = run_json("report", imported(*files, "--name", "m", "--name", "m"))["conditions"]
    assert (pooled["name"], len(pooled["pass_k"])) == ("m", 4)
    apart = run_json("report", imported(*files, "--name", "old", "--name", "new", out="apart.db"))
    assert apart["primary"]["comparisons"][0]["paired_tasks"] == 20


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([""], "has no dialogues"),
        (["[]"], "has no dialogues"),
        (["condition,success\n"], "is not JSON"),
        ([json.dumps(results([1]))[:-9]], "not whole JSON (Input data was truncated)"),
        (["[" * 100_000], "not whole JSON"),
        ([{"simulations": []}], "has the keys simulations, which fit no format"),
        ([[1]], "item 1: Expected `object`"),
        ([[trial(0, 0, 1), trial(1, 0, None)]], "item 2: Expected `float`, got `null` - at `$.reward`"),
        ([[trial(0, 0, "NaN")]], "at `$.reward`"),
        ([[trial(0, 0, 1), trial("0", 0.0, 0)]], "task 0 has trial 0 twice"),
        ([[chat(0, "agent")]], "Invalid enum value 'agent'"),
        ([[chat(0, "user")], [chat(0, "user")]], "would count twice"),
        ([[chat(0, "user"), chat(1, "user", data_split="simulated")]], "item 2 is simulated, and"),
        ([[chat(0, "user")], results([1])], "Import them into two logs"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(contents, message):
    files = [save(f"{at}.json", content) for at, content in enumerate(contents)]
    assert message in run("import", *files, "--out", "new.db").stderr
    assert sorted(path.name for path in Path().iterdir()) == files


def test_a_huge_or_broken_file_is_refused_and_no_file_is_replaced():
    with Path("huge.json").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "over the limit of 1,024 MB" in run("import", "huge.json", "--out", "new.db").stderr
    Path("huge.json").unlink()
    assert "cannot unzip" in run("import", save("data.zip", "PK"), "--out", "new.db").stderr
    assert "already exists" in run("import", save("a.json", results([1])), "--out", "data.zip").stderr
    assert Path("data.zip").read_text() == "PK"
