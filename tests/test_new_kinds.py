"""A new kind of System, User or Judge is one file, such as this one, and a line that registers it."""

from conftest import run, run_json

from analysis import Log
from dm.system import System
from dm.systems import SYSTEMS
from simulator.dialogue.record import Score
from simulator.judges import JUDGES
from simulator.users import USERS
from simulator.users.base import EndStage
from webchat import rehearse


class Parrot(System):
    """Repeats what it is told, and counts its turns in its state."""

    @classmethod
    def configured(cls, name, where, settings, folder):
        return cls()

    def respond(self, turn, state, context):
        turn.reply = f"{len(state) + 1}. {turn.text}"
        return state + "x"


class CardReader:
    """Types what the card says, and takes whatever comes back."""

    def __init__(self, domain, metadata, rng):
        pass

    def move(self, view):
        if view.can_finish:
            return EndStage(found=True)
        return " and ".join(
            f"{part['label']} {part.get('text', '?')}" for part in view.card["facts"] or view.card["ask"]
        )


def brevity(record):
    words = sum(len(turn.reply.split()) for turn in record.turns if turn.stage == record.outcome.stage)
    yield Score("words", words, f"The system used {words} words.")


def rehearsal(folder, sql):
    with Log.for_reading(folder) as log:
        return log.rows(sql)


def test_a_new_system_is_served_judged_and_reported(tmp_path, restaurants, monkeypatch):
    monkeypatch.setitem(SYSTEMS, "parrot", f"{__name__}:Parrot")
    (tmp_path / "study.toml").write_text(restaurants + '[[conditions]]\nname = "bird"\npolicy = "parrot"')
    assert run("rehearse", tmp_path, "--workers", 1, "--tasks", 1).exit_code == 0
    turns = rehearsal(tmp_path, "select number, text, reply from turns")
    assert len(turns) > 2
    assert all(turn["reply"] == f"{turn['number']}. {turn['text']}" for turn in turns)
    (condition,) = run_json("report", tmp_path, "--simulations", 10)["conditions"]
    assert (condition["dialogues"], condition["whole_task"]["success"]) == (1, 0)


def test_a_new_user_does_a_study(tmp_path, restaurants, monkeypatch):
    monkeypatch.setitem(USERS, "reader", f"{__name__}:CardReader")
    (tmp_path / "study.toml").write_text(restaurants + '[[conditions]]\nname = "rules"\npolicy = "tuned"')
    rehearse(tmp_path, workers=2, tasks=1, user="reader")
    assert rehearsal(tmp_path, "select turns, ending, success from stages") == 6 * [
        {"turns": 1, "ending": "found", "success": 1}
    ]


def test_a_new_judges_score_is_logged_with_its_evidence(tmp_path, restaurants, monkeypatch):
    monkeypatch.setattr("simulator.judges.JUDGES", [*JUDGES, brevity])
    (tmp_path / "study.toml").write_text(restaurants)
    rehearse(tmp_path, workers=1, tasks=1)
    words = len(" ".join(turn["reply"] for turn in rehearsal(tmp_path, "select * from turns where stage = 1")).split())
    assert rehearsal(tmp_path, "select value, evidence from scores where name = 'words' and stage = 1") == [
        {"value": words, "evidence": f"The system used {words} words."}
    ]
