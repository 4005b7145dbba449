"""What every command of the researcher's promises: limits, safe files, progress, and a clean end to Ctrl-C."""

import os
import re
import shlex
import signal

import pytest
from conftest import ROOT, run
from servers import FORKS

from analysis import Log, progress
from tests.preloaded import run_command


@pytest.fixture(scope="module")
def study(restaurants, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(restaurants)
    assert run("batch", "new", "main", "--study", folder).exit_code == 0
    return folder


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("power --correlation nan", "nan is not a number"),
        ("power --pay inf", "not in the range"),
        ("power --difference 0.00001", "needs over 10,000,000 workers"),
        ("power --difference 0.002 --check", "up to 100,000 dialogues"),
        ("batch new b --reward 1e999999999", "not a sum of money"),
        ("batch new b --places 1000001", "from 1 to 1,000,000"),
        ("batch add-places main 1000000", "at most 1,000,000 places"),
        ("batch bonus main --amount 1 --reason= --by-hand", "needs a --reason"),
        ("rehearse . --workers 99999999999999999999", "at most 5,000 dialogues"),
        ("report . --simulations 1000000", "not in the range"),
        ("experiment thesis --dialogues 99999999999", "not in the range"),
        pytest.param("init " + "x" * 300, "name too long", id="long"),
        ("report . --out study.db-wal", "would overwrite"),
        ("report . --out report.pdf", "--out writes HTML"),
        ("export study.db --out study.toml", "would overwrite"),
        ("export . --format convlab --out study.toml", "a folder of its own"),
    ],
)
def test_an_absurd_argument_is_refused(study, monkeypatch, line, message):
    monkeypatch.chdir(study)
    result = run(*line.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("name", "megabytes", "line"),
    [
        ("study.toml", 5, "batch new b"),
        ("tasks.csv", 2, "batch new b"),
        ("consent.md", 1, "batch new b"),
        ("results.csv", 20, "batch review results.csv"),
        ("outcomes.csv", 200, "report outcomes.csv"),
        ("grid.toml", 5, "experiment grid.toml"),
    ],
)
def test_a_file_over_its_limit_is_refused(restaurants, tmp_path, monkeypatch, name, megabytes, line):
    monkeypatch.chdir(tmp_path)
    key = {"tasks.csv": "task_list", "consent.md": "consent"}.get(name)
    (tmp_path / "study.toml").write_text(restaurants + (f'{key} = "{name}"' if key else ""))
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * 2**20 + 1)
    result = run(*line.split())
    assert (result.exit_code, f"{name} is over the limit of {megabytes} MB" in result.stderr) == (2, True), (
        result.stderr
    )


def test_a_damaged_log_is_named_as_the_cause(tmp_path):
    with Log.for_writing(tmp_path) as log:
        start = (log.value("select rootpage from sqlite_master where name = 'conditions'") - 1) * log.value(
            "pragma page_size"
        )
    with (tmp_path / "study.db").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 100)
    result = run("report", tmp_path)
    assert (result.exit_code, "malformed" in result.stderr) == (2, True), result.stderr


def test_progress_is_shown_only_by_a_command_and_only_for_long_work(monkeypatch, capsys):
    def shown():
        assert list(progress.tracked(range(5), 5, "Counting")) == [0, 1, 2, 3, 4]
        return capsys.readouterr().err

    with progress.showing_progress():
        assert shown() == ""
        monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
        assert shown() == "Counting\n"
    assert shown() == ""


@pytest.mark.parametrize(
    "line",
    [
        "report {study} --simulations 3000 --out {out}/report.html",
        "experiment {root}/examples/grid.toml --repeats 100 --dialogues 50 --out {out}/grid.html",
        "rehearse {study} --workers 1000",
    ],
    ids=lambda line: line.split()[0],
)
def test_ctrl_c_ends_long_work_quietly_and_leaves_no_result(study, tmp_path, line):
    arguments = [word.format(study=study, out=tmp_path, root=ROOT) for word in line.split()]
    output, theirs = FORKS.Pipe(duplex=False)
    process = FORKS.Process(
        target=run_command, args=(arguments, dict(os.environ), theirs, {"analysis.progress.QUIET_SECONDS": 0})
    )
    process.start()
    theirs.close()
    with output, open(output.fileno(), closefd=False) as printed:
        assert any(line.strip() in ("Simulating", "Rehearsing") for line in printed)
        os.killpg(process.pid, signal.SIGINT)
        assert printed.read().strip() == "Aborted!"  # it ends once every process of the group has
    process.join()
    assert list(tmp_path.glob("*.html")) + list(tmp_path.rglob("*.partial")) == []
    with Log.for_reading(study) as log:
        assert not log.is_simulated


def test_suggested_commands_can_be_pasted_into_a_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = "Anaïs's study"
    for words, suggested in [
        (["rehearse", folder], ["init", folder]),
        (["domain", "new", ROOT / "examples/restaurants.csv", "my food"], ["domain", "check", "my food"]),
        (["init", folder, "--domain", "my food"], ["rehearse", folder, "--workers", "200"]),
        (["batch", "new", "first", "--study", folder, "--reward", 1], ["serve", folder]),
        (["batch", "budget", "first", 2, "--study", folder], ["batch", "review", "first", "--study", folder]),
        (["batch", "reissue", "first", "ann", "--study", folder], ["batch", "workers", "first", "--study", folder]),
    ]:
        assert suggested in map(shlex.split, re.findall(r"crowdstage ([^`\n]+)", run(*words).stderr)), words
