"""A data release holds all that a report and a judge need, and nothing private. Importing it gives the same log."""

import json
import re
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import requests
from bots import OpenAi, Raw
from conftest import ROOT, empty_log, run, run_json
from test_masking import CODE, plant
from test_release import released  # noqa: F401
from test_tool_studies import play, shop  # noqa: F401
from workers import Worker

import analysis
import webchat
from analysis import Log
from analysis.exports.data_card import DEFAULT_CONSENT
from analysis.log.released import RELEASED, RELEASED_KEYS, WITHHELD, WITHHELD_KEYS
from analysis.log.tables import schema

STORED = ROOT / "tests" / "inputs" / "release-1"
HOW = "Name it in analysis/log/released.py, as released or withheld."


def test_every_table_and_column_is_released_or_withheld():
    with empty_log() as log:
        tables = schema(log)
    assert sorted(tables) == sorted([*RELEASED, *WITHHELD]), HOW
    for table, plan in RELEASED.items():
        assert sorted(tables[table]) == sorted([*plan.forms(), *plan.withheld.split()]), f"{table}: {HOW}"


def test_every_setting_that_is_stored_is_released_or_withheld():
    source = "".join(path.read_text() for part in ("analysis", "webchat") for path in (ROOT / part).rglob("*.py"))
    keys = re.findall(r'\.(?:set_)?setting\(f?"([^"]+)"', source)
    assert len(keys) > 10
    for key in keys:
        assert any(fnmatchcase(key, pattern) for pattern in (*RELEASED_KEYS, *WITHHELD_KEYS)), f"{key}: {HOW}"


def text_of(folder):
    return "\n".join(path.read_text() for path in Path(folder).rglob("*.*") if path.suffix != ".npz")


def round_trip(study, folder):
    """Release a study and import it, and check that it is reported and judged as it was."""
    for command in (
        ("export", study, "--format", "release", "--out", folder / "release"),
        ("import", folder / "release", "--out", folder / "imported.db"),
    ):
        assert (result := run(*command)).exit_code == 0, result.output
    before, after = (analysis.report(source, simulations=10) for source in (study, folder / "imported.db"))
    assert after == before and after["dialogues"] and after.transcripts == before.transcripts
    judged = webchat.rejudge(folder / "imported.db", dry_run=True)
    assert judged.stages and judged == webchat.rejudge(study, dry_run=True)
    return text_of(folder / "release")


@pytest.mark.parametrize("name", ["trips", "dining"])
def test_a_released_log_comes_back_with_its_rehearsal_and_without_its_secrets(released, name):  # noqa: F811
    text = round_trip(name, released)
    before, after = (run_json("report", source, "--rehearsal", "--simulations", 10) for source in (name, "imported.db"))
    assert after == before
    with Log.for_reading(Path(name)) as log:
        private = [log.setting("salt"), *(f'"{worker}"' for (worker,) in log.execute("select worker from visits"))]
        private += [one for (one,) in log.execute("select code from visits union select hash from credentials")]
        private += [key for (key,) in log.execute("select key from dialogues where key != ''")]
    assert [secret for secret in private if secret in text] == []
    assert "are the same log" in run("report", name, "imported.db").stderr
    assert run("export", "imported.db", "--format", "jsonl").stdout.count("\n") > 5


def test_a_tool_domain_comes_back_with_its_calls(shop, tmp_path):  # noqa: F811
    server = shop()
    play(server, "ann", "cancel_order A1; You get $42.50.", "refund A1; Done").send("survey", answers={})
    play(server, "bob", "cancel_order A2; Sorry").send("survey", answers={})
    round_trip(tmp_path, tmp_path)
    turn = json.loads((tmp_path / "release" / "turns.jsonl").read_text().splitlines()[0])
    assert turn["look_ups"][0]["arguments"] == {"order_id": "A1"}
    card, page = (tmp_path / "release" / "README.md").read_text(), requests.get(f"{server.url}/task/main", timeout=60)
    assert "You work for a shop." in card and DEFAULT_CONSENT in card
    assert " ".join(DEFAULT_CONSENT.split()) in " ".join(page.text.split())

    assert run("export", tmp_path, "--format", "convlab", "--out", tmp_path / "shop").exit_code == 0
    first, _ = json.loads((tmp_path / "shop" / "dummy_data.json").read_text())
    assert first["goal"]["description"].startswith("You no longer want order A1.")
    assert first["turns"][2]["db_results"] == {"tools": [{"status": "cancelled", "total": 42.5}]}


def test_a_bots_prompt_is_there_and_its_address_is_not(serve, restaurants, tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "sk-secret")
    for name, text in {"prompt.txt": "Be ```brief```.", "consent.md": "We keep it.", "how.md": "Be kind."}.items():
        (tmp_path / name).write_text(text)
    with OpenAi("Try Luigi's.", Raw(400, b"{}"), key="sk-secret") as bot:
        server = serve(
            f'{restaurants}consent = "consent.md"\ninstructions = "how.md"\ncontact = "me@example.org"\n'
            '[prolific]\nworkspace = "ws-secret"\n'
            'filters = [{ filter_id = "custom_allowlist", selected_values = ["id-secret"] }]\n'
            f'[[conditions]]\nname = "bot"\npolicy = "openai"\nurl = "{bot.url}"\nmodel = "m"\nprompt = "prompt.txt"\n'
            'settings = { key_variable = "BOT_KEY", parameters = { temperature = 0 } }\n'
        )
        worker = Worker(server, "ann")
        worker.say("hello")
        worker.say("again")
        worker.tell("withdraw")
    assert bot.url in server.rows("select fault from turns")[1]["fault"]
    text = round_trip(tmp_path, tmp_path)
    assert [word for word in ("127.0.0.1", 'secret"', "BOT_KEY", "me@example.org", "domains0") if word in text] == []
    card = (tmp_path / "release" / "README.md").read_text()
    assert all(words in card for words in ("````text\nBe ```brief```.\n````", "We keep it.", "Be kind."))


def test_typed_details_are_masked_and_a_persons_spellings_stay_one_person(released):  # noqa: F811
    typed = f"zeb@example.org 212-555-0187 zq7 {CODE}"
    plant(released / "dining", "zq7", [(typed, typed)], comment=typed)
    with Log.for_writing(released / "dining") as log:
        other = log.value("select worker from visits where status = 'done' and worker != 'zq7'")
        for table in ("visits", "dialogues", "exclusions", "payments"):
            log.execute(f"update {table} set worker = 'ZQ7' where worker = ?", [other])
    analysis.export_release("dining", "release")
    assert [word for word in typed.lower().split() if word in text_of("release").lower()] == []
    analysis.import_log("release", "imported.db")
    assert analysis.report("imported.db", simulations=10) == analysis.report("dining", simulations=10)


def test_a_release_in_format_1_still_opens(tmp_path):
    assert analysis.import_log(STORED, tmp_path / "old.db") == 2
    assert webchat.rejudge(tmp_path / "old.db") == (3, [])
    assert run_json("report", tmp_path / "old.db")["conditions"][0]["whole_task"]["success"] == 0.5


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("release.json", '"version": 1', '"version": 2', "newer than 1. Upgrade"),
        ("release.json", "001_first_schema", "999_later", "newer crowdstage"),
        ("release.json", '"001_first_schema",', "", "lacks a step"),
        ("release.json", '"greeting"', '"x) values (1); --"', "no log has 'dialogues' with those columns"),
        ("turns.jsonl", r"(?s)\n.*", "\n", "turns.jsonl has 1 rows, and release.json says 3"),
        ("turns.jsonl", r"(?s).{20}$", "", "turns.jsonl, line 3: not whole JSON"),
        ("turns.jsonl", '"number":2', '"number":1', "line 2: UNIQUE"),
        ("turns.jsonl", '"number":2', '"number":"two"', "line 2: Expected `int | null`"),
        ("turns.jsonl", '"dialogue":2', '"dialogue":9', "refers to a row that dialogues.jsonl lacks"),
        ("turns.jsonl", '"tool":', '"tol":', "cannot read dialogue 1"),
        ("batches.jsonl", '"questions"', '"q"', "cannot read its settings"),
    ],
)
def test_a_damaged_release_is_refused(tmp_path, file, old, new, message):
    path = shutil.copytree(STORED, tmp_path / "release") / file
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    assert message in run("import", tmp_path / "release", "--out", tmp_path / "new.db").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


def test_a_release_replaces_nothing_and_reads_nothing_outside_itself(released):  # noqa: F811
    assert "not an empty folder" in run("export", "dining", "--format", "release", "--out", "trips").stderr
    assert "the whole log" in run("export", "dining", "--format", "release", "--out", "new", "--real-ids").stderr
    analysis.export_release("dining", "release")
    policies = released / "release" / "policies.jsonl"
    policies.write_text(policies.read_text().replace("policies/1.npz", "../q.npz"))
    assert "no part of the release" in run("import", "release", "--out", "new.db").stderr
