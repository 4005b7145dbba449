"""What could identify a worker reaches no report, table or export."""

import json
import zipfile

import pytest
from conftest import run
from test_release import released  # noqa: F401

from analysis import Log
from analysis.log.records import load_words
from analysis.results.privacy import mask_personal_details

pytestmark = pytest.mark.usefixtures("released")

CODE = "ACDEFHJKMN"


def plant(folder, worker, turns, comment=""):
    """Give the first finished dialogue this worker, and these turns of (text, reply) at its start."""
    with Log.for_writing(folder) as log:
        dialogue = log.row("select * from dialogues where status = 'finished' and survey not null order by id")
        log.execute("update visits set worker = ?, code = ? where worker = ?", [worker, CODE, dialogue["worker"]])
        survey = json.dumps({"comment": comment})
        log.execute("update dialogues set worker = ?, survey = ? where id = ?", [worker, survey, dialogue["id"]])
        log.execute("update stages set success = 0, answer = ? where dialogue = ?", [survey, dialogue["id"]])
        for number, turn in enumerate(turns, start=1):
            sql = "update turns set text = ?, reply = ?, parse = 'null()' where dialogue = ? and number = ?"
            assert log.execute(sql, [*turn, dialogue["id"], number]).rowcount
    return dialogue


def shown(folder, worker, turns):
    dialogue = plant(folder, worker, turns)
    with Log.for_reading(folder) as log:
        mask_personal_details(log)
        return [line["text"] for line in load_words(log, dialogue["id"]).transcript()[1 : 1 + 2 * len(turns)]]


@pytest.mark.parametrize(
    ("worker", "typed", "masked"),
    [
        ("ann", "write to Ann.O'Lee+x@mail.example.org.", "write to [e-mail address]."),
        ("ann", "call +44 (0)20 7946 0958 or (212) 555-0187", "call [phone number] or [phone number]"),
        ("ann", "tel2125550187, or 06.12.34.56.78", "tel[phone number], or [phone number]"),
        ("ann", "at 8:30 212.555.0187", "at 8:30 [phone number]"),
        ("ann", "I'm ANN, planning dinner", "I'm [worker ID], planning dinner"),
        ("17", "I am 17, at 17:30 on the 17th", "I am [worker ID], at 17:30 on the 17th"),
        ("5f1234567890abcdef123456", "id5F1234567890ABCDEF123456", "id[worker ID]"),
        ("ann", f"is my code {CODE.lower()}?", "is my code [completion code]?"),
        *(
            ("ann", text, text)
            for text in ("on 2026-10-20 18:30", "20/10/2026", "10.30-11.30", "40.712776", "$12345.50")
        ),
    ],
)
def test_personal_details_are_masked_and_other_numbers_are_not(tmp_path, worker, typed, masked):
    assert shown(tmp_path / "dining", worker, [(typed, f"You said: {typed}")]) == [masked, f"You said: {masked}"]


def test_what_the_system_gave_first_stays(tmp_path):
    turns = [
        ("mine is 2125550187", "I have +1 212-555-0187. Theirs is 020 7946 0958, or chef@example.org."),
        ("so +44 20 7946 0958 and chef@example.org, not 212 555 0187?", "Yes."),
    ]
    assert shown(tmp_path / "dining", "ann", turns)[1:3] == [
        "I have [phone number]. Theirs is 020 7946 0958, or chef@example.org.",
        "so +44 20 7946 0958 and chef@example.org, not [phone number]?",
    ]


def test_an_id_that_is_on_the_card_stays(tmp_path):
    with Log.for_reading(tmp_path / "dining") as log:
        spec = log.value("select spec from dialogues d join tasks t on t.id = task where survey not null order by d.id")
    food = json.loads(spec)["stages"][0]["goal"]["food"]
    assert shown(tmp_path / "dining", food, [(f"{food} food", "Where?")])[0] == f"{food} food"


def test_nothing_that_is_written_holds_them(tmp_path):
    secrets = ["zeb@example.org", "212-555-0187", "zq7", CODE]
    typed = "\n".join(secrets)
    plant(tmp_path / "dining", "zq7", [(typed, typed), (typed, typed)], comment=typed)
    (out := tmp_path / "out").mkdir()
    printed = [
        run(*command.split())
        for command in (
            "report dining --simulations 10 --json --out out/report.html --tables out/tables",
            "export dining",
            "export dining --format jsonl",
            "export dining --format convlab --out out/dataset",
        )
    ]
    assert [result.exit_code for result in printed] == [0] * 4
    with zipfile.ZipFile(out / "dataset" / "data.zip") as archive:
        texts = [archive.read("data/dialogues.json").decode(), (out / "report.html").read_text()]
    texts += [result.stdout for result in printed[:3]]
    assert all("[e-mail address]" in text for text in texts)
    texts += [path.read_text() for path in (out / "tables").iterdir()]
    assert [secret for secret in secrets for text in texts if secret.lower() in text.lower()] == []
    assert "zeb@example.org" in run("export", "dining", "--real-ids").stdout


def test_what_was_made_of_the_words_is_masked_too(tmp_path):
    dialogue = plant(tmp_path / "dining", "to", [("I am to, on 2125550187", "Yes")])["id"]
    call = {"tool": "note", "arguments": {"to": 2125550187}, "result": {"212-555-0187": 1234567}}
    made = {
        "parse": "inform(to=2125550187) & unknown(name=to)",
        "nbest": json.dumps([["inform(to=2125550187)", 0.9]]),
        "belief": json.dumps({"to": {"2125550187": 0.9}}),
        "look_ups": json.dumps([call]),
        "fault": "Calling https://bot.example.org/v1 failed. Set the key for bot.example.org.",
    }
    with Log.for_writing(tmp_path / "dining") as log:
        log.execute("update conditions set url = 'https://bot.example.org'")
        for column, value in made.items():
            log.execute(f"update turns set {column} = ? where dialogue = ?", [value, dialogue])
    with Log.for_reading(tmp_path / "dining") as log:
        mask_personal_details(log)
        turn = log.row("select * from turns where dialogue = ?", dialogue)
    assert turn["parse"] == "inform(to=[phone number]) & unknown(name=[worker ID])"
    assert json.loads(turn["nbest"]) == [["inform(to=[phone number])", 0.9]]
    assert json.loads(turn["belief"]) == {"to": {"[phone number]": 0.9}}
    assert json.loads(turn["look_ups"]) == [
        {"tool": "note", "arguments": {"to": "[phone number]"}, "result": {"[phone number]": 1234567}}
    ]
    assert turn["fault"] == "Calling [address] failed. Set the key for [address]."


@pytest.mark.parametrize("other", ["ab12", "guest-1a2b3c4d", "s_17"])
def test_another_workers_id_is_masked_though_it_is_short_or_has_parts(tmp_path, other):
    with Log.for_writing(tmp_path / "dining") as log:
        log.execute("update visits set worker = ? where worker = 'at-the-survey'", [other])
    assert shown(tmp_path / "dining", "ann", [(f"I know {other.upper()}.", "Oh")]) == ["I know [worker ID].", "Oh"]
