"""A researcher's own templates, and reading a log again with them."""

import json
import sqlite3
from pathlib import Path

import pytest
from conftest import run, run_json
from feeds import write_feed

from analysis import Log
from dm import Item, import_feeds, load_city, shipped_templates
from dm.domains.transit.language.templates import load_templates

OWN = """
[shorthand]
omw = "going"

[places]
"the old mill" = "Birch Mill"
"Corn Exchange" = [51.061, 0.001]

[[rules]]
"request(duration)" = ['is it a schlep']
"""


@pytest.fixture
def study(tmp_path):
    import_feeds([write_feed(tmp_path / "town.zip")]).save(tmp_path / "town.npz")
    (tmp_path / "own.toml").write_bytes(OWN.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "study.toml").write_text('timetable = "town.npz"\nstages = ["connection"]')
    return tmp_path


def test_own_templates_add_to_the_shipped_ones(study):
    slu = load_city(study / "town.npz", study / "own.toml").slu
    assert [
        parsed.item for parsed in slu.understand("from the old mill omw corn exchange by bus, is it a schlep?")
    ] == [
        Item("inform", "from", "Birch Mill"),
        Item("inform", "to", "Corn Exchange"),
        Item("inform", "vehicle", "bus"),
        Item("request", "duration"),
    ]


def test_the_manuals_example_works(tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "transit.md").read_text(encoding="utf-8")
    (tmp_path / "own.toml").write_text(page.partition("```toml")[2].partition("```")[0], encoding="utf-8")
    lines = run("parse", "--templates", tmp_path / "own.toml", input='{"text": "to the garden"}').stdout
    assert json.loads(lines)["items"][0]["value"] == "Madison Square Garden"


def test_an_edited_copy_replaces_them(study):
    (study / "copy.toml").write_text(run("parse", "--print-templates").stdout.replace("|coach", ""), encoding="utf-8")
    files = "--timetable", study / "town.npz", "--templates", study / "copy.toml"
    lines = run("parse", *files, input='{"text": "by coach"}\n{"text": "by bus"}').stdout.splitlines()
    assert [json.loads(line)["items"][0]["act"] for line in lines] == ["null", "inform"]
    assert "|coach" in shipped_templates()


def test_parse_shows_what_would_change_in_a_log(study, monkeypatch):
    assert run("rehearse", study, "--workers", 2).exit_code == 0
    assert run_json("parse", study)["changes"] == []

    with Log.for_reading(study) as rehearsal, Log(sqlite3.connect(study / "people.db", isolation_level=None)) as log:
        rehearsal.conn.backup(log.conn)
        log.execute("update turns set text = 'Is it a schlep?', parse = 'null()' where number = 1 and dialogue < 3")
        log.commit()
    result = run_json("parse", study / "people.db", "--templates", study / "own.toml")
    assert result["changes"] == [
        {"text": "Is it a schlep?", "before": "null()", "after": "request(duration)", "change": "gained", "count": 2}
    ]
    assert "+ request(duration)" in run("parse", study / "people.db", "--templates", study / "own.toml").stdout

    monkeypatch.setattr("analysis.parallel.LEAST_SHARE", 1)
    monkeypatch.setattr("analysis.parallel.PROCESSES", 2)
    assert run_json("parse", study / "people.db", "--templates", study / "own.toml") == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[rule]]", "Did you mean 'rules'"),
        ("[[rules]]\n\"help()\" = ['(oops']", r"help\(\) is not a regular expression"),
        ("[[rules]]\n\"help()\" = ['<sos>']", "uses <sos>"),
        ("[[rules]]\n\"inform(vehicle=rocket)\" = ['rocket']", "no value of vehicle"),
        ("[[rules]]\n\"request(colour)\" = ['hue']", "nothing that can be asked for"),
        ("[[rules]]\nunles = 'TIME'", "no act that a user can make"),
        ("[cues]\nwish = 'Fancy'", "has 'Fancy'. Write in lower case"),
        ("[places]\nhome = [200, 0]", "places.home"),
        ("extends = false", "cues.aside is missing"),
    ],
)
def test_a_fault_in_them_is_explained(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(ValueError, match=f"own.toml.*{message}"):
        load_templates(tmp_path / "own.toml")
