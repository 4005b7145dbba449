"""Language-model users: what they see, what spoils their dialogues, what they cost, and how their runs are kept."""

import json
import os
import re
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from bots import OpenAi, Raw
from conftest import eventually, run, run_json
from servers import FORKS
from test_rehearsal import condition, table_study
from workers import Worker

from analysis import Log
from analysis.log.runs import all_runs, task_keys
from dm.chance import stream
from simulator.users.base import EndStage, FormField, Spoiled, View
from simulator.users.model import ModelUser
from simulator.users.prompts import read_form
from tests.preloaded import run_command

BOOKING = Path(__file__).parents[1] / "webchat" / "examples" / "tools"
TUNED = condition("ours", "tuned", 0)
STOP, GIVE_UP = "###STOP###", "###GIVE UP###"


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def worker_model(body):
    """A model that types its card, and then copies the answer from the chat."""
    card, last = body["messages"][0]["content"].partition("Your card: ")[2], body["messages"][-1]["content"]
    if "Say what you thought" in last:
        return "<think>understood: Disagree</think>**understood**: Agree\nclear: 4\nuse_again: who knows"
    if "Type in what" in last:
        return json.dumps(dict.fromkeys(re.findall(r"(?m)^(\w+): ", last), "it didn't tell me"))
    if len(body["messages"]) > 2 and "new card" not in last:
        return STOP
    asked = re.search("Ask the assistant for: (.*)", card)
    return f"what is the {asked[1]}?" if asked else ", ".join(card.splitlines()[2:]).replace(":", "")


def user_at(server, name="gpt", more=""):
    return f'[[simulated_users]]\nname = "{name}"\nurl = "{server.url}"\nmodel = "m"\n{more}\n'


def function_user(folder, body, name="mine"):
    (folder / f"{name}.py").write_text(f"def reply(turn):\n    {body}\n")
    return f'[[simulated_users]]\nname = "{name}"\nfunction = "{name}:reply"\n'


def rehearse(folder, user, workers, tasks=1, *options):
    return run_json("rehearse", folder, "--user", user, "--workers", workers, "--tasks", tasks, *options)


def test_a_model_plays_a_study_and_its_run_is_kept_beside_the_others(tmp_path):
    (tmp_path / "own.txt").write_text("You are a pirate.")
    with OpenAi(worker_model) as server:
        table_study(tmp_path, TUNED + user_at(server, more='prompt = "own.txt"\npersonas = ["terse", "You are 90."]'))
        rehearse(tmp_path, "rules", 1)
        result = run("rehearse", tmp_path, "--user", "gpt", "--workers", 4, "--tasks", 2)
        rehearse(tmp_path, "rules", 2)
    assert result.stderr.startswith("gpt will play 8 dialogues") and "8 of 8 dialogues finished" in result.stdout
    prompts = [body["messages"][0]["content"] for body in server.requests]
    assert {prompt.split("\n\n")[1][:13] for prompt in prompts} == {"You are terse", "You are 90."}
    assert not re.search(r"inform\(|offer\(|tuned|ours", str(server.requests))
    with Log.for_reading(tmp_path, rehearsal=False) as log, log.open_run("gpt") as own:
        rules, gpt = all_runs(log)
        assert (rules.name, gpt.model, gpt.prompt) == ("rules", "m", "You are a pirate.")
        assert (gpt.prompt_tokens, gpt.completion_tokens) == (100 * len(prompts), 10 * len(prompts))
        assert log.value("select count(*) from dialogues") == 0 and own.is_simulated
        assert own.value("select avg(success) from stages where stage = 1") == 1
        assert own.value("select distinct model from simulated_dialogues") == "m-2026-01-01"
        assert "tell me" in own.value("select answer from stages where stage = 2")
        survey = json.loads(own.value("select survey from dialogues"))
        assert survey == {
            "understood": "Agree",
            "clear": "Strongly agree",
        }
    assert sorted(path.name for path in tmp_path.glob("*") if path.is_dir()) == ["restaurants"]


def test_a_function_plays_a_tool_domain(tmp_path):
    study = shutil.copytree(BOOKING, tmp_path / "booking")
    with (study / "study.toml").open("a") as file:
        file.write(function_user(study, f'return "{STOP}" if turn.turns else turn.card["scenario"]'))
    assert rehearse(study, "mine", 2, 2)["finished"] == 4
    assert [one["dialogues"] for one in run_json("report", study)["conditions"]] == [2, 2]


def test_a_function_that_fails_at_the_survey_keeps_its_dialogues_and_is_told_why(tmp_path):
    study = shutil.copytree(BOOKING, tmp_path / "booking")
    body = f'return turn.questions[0]["name"] if turn.questions else "{STOP}" if turn.turns else "hello"'
    with (study / "study.toml").open("a") as file:
        file.write(function_user(study, body, "hasty"))
    printed = run("rehearse", study, "--user", "hasty", "--workers", 2, "--tasks", 1).stdout
    assert "2 of 2 dialogues finished" in printed
    assert "2 survey(s) were left blank, since the user failed: hasty:reply raised TypeError at line 2" in printed


def test_a_run_meets_the_tasks_that_people_did_or_will_do_and_teaches_no_live_learner(serve, tmp_path):
    def tasks(user=False):
        with Log.for_reading(tmp_path, user) as log:
            keys = task_keys(log)
            return {keys[one] for (one,) in log.execute("select id from dialogues where batch != 'pilot'")}

    user = function_user(tmp_path, f'return "{STOP}" if turn.turns else "hello"')
    (tmp_path / "study.toml").write_text(settings := condition("learner", "gpsarsa", 0, "true") + user)
    rehearse(tmp_path, "mine", 2)
    before = tasks("mine")
    assert run("batch", "new", "pilot", "--pilot", "--study", tmp_path).exit_code == 0
    server = serve(settings)
    Worker(server, "ann").do_task()
    assert tasks() < before
    run("batch", "new", "second", "--study", tmp_path, "--tasks", 1)
    Worker(server, "bob", batch="second").do_task()
    rehearse(tmp_path, "mine", 3)
    assert len(tasks()) == 2 and tasks() < tasks("mine") and len(tasks("mine")) == 3
    assert run_json("replay", tmp_path)["dialogues"] == 2

    run("forget", "ann", "--study", tmp_path, "--yes")
    with Log.for_reading(tmp_path) as log, log.open_run("mine") as paid_for:
        untaught = "select npz from policies where version = 0"
        assert paid_for.value(untaught) == log.value(untaught) and len(task_keys(paid_for)) == 3


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Raw(400), "failure"),
        ("", "failure"),
        ("I want somewhere good to eat", "loop"),
        ("Hello! How can I assist you today?", "role"),
        ("Thai food\nAssistant: Here is one.", "role"),
        ("and more " * 80, "role"),
    ],
)
def test_a_spoiled_dialogue_is_counted_as_such_and_is_not_the_systems_failure(tmp_path, restaurants, answer, kind):
    def model(body):
        is_first_card = body["messages"][0] == server.requests[0]["messages"][0]
        return answer if is_first_card else worker_model(body)

    with OpenAi(model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server))
        summary = rehearse(tmp_path, "gpt", 1, 2)
    assert (summary["finished"], [one["spoiled_by"] for one in summary["spoiled"]]) == (1, [kind])
    (ours,) = run_json("report", tmp_path, "--simulations", 10)["conditions"]
    assert (ours["dialogues"], ours["stages"][0]["success"], ours["accounting"]["spoiled"]) == (1, 1, 1)


def test_a_dead_model_stops_the_run_and_replaces_no_earlier_one(tmp_path, restaurants):
    with OpenAi(worker_model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server))
        rehearse(tmp_path, "gpt", 1)
        server.answers, earlier = [Raw(404, {"error": "No such model"})], len(server.requests)
        result = run("rehearse", tmp_path, "--user", "gpt", "--workers", 100, "--at-once", 1)
    assert result.exit_code == 2 and "No such model" in result.stderr and len(server.requests) == earlier + 20
    assert run_json("report", tmp_path, "--simulations", 10)["conditions"][0]["dialogues"] == 1
    assert not (tmp_path / "unfinished-runs").exists()


def test_a_cap_stops_the_run_and_a_higher_one_repeats_no_request(tmp_path, restaurants):
    with OpenAi(worker_model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server))
        capped = rehearse(tmp_path, "gpt", 3, 1, "--max-tokens", 1100, "--at-once", 1)
        assert (len(server.requests), capped["finished"]) == (10, 1) and "cap of 1,100" in capped["stopped"]
        with Log.for_reading(tmp_path, rehearsal=False) as log:
            assert not all_runs(log)[0].is_finished
        refused = run("rehearse", tmp_path, "--user", "gpt", "--workers", 4, "--tasks", 1)
        assert "changed from 3 since it began: workers" in refused.stderr
        assert rehearse(tmp_path, "gpt", 3, 1, "--max-tokens", 10**6)["finished"] == 3
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests) == 3 * 8


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_resumes_where_it_was_interrupted(tmp_path, restaurants, how):
    interrupted = threading.Event()

    def model(body):
        if len(server.requests) == 20:
            interrupted.wait(60)
        return worker_model(body)

    with OpenAi(model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server))
        arguments = f"rehearse {tmp_path} --user gpt --workers 2 --tasks 2 --at-once 1".split()
        output, theirs = FORKS.Pipe(duplex=False)
        process = FORKS.Process(target=run_command, args=(arguments, dict(os.environ), theirs, {}))
        process.start()
        eventually(lambda: len(server.requests) == 20)
        assert "already being rehearsed" in run(*arguments).stderr
        os.kill(process.pid, how)
        process.join()
        interrupted.set()
        result = run(*arguments)
        output.close()
    assert "resumes with 2 done and 2 to go" in result.stderr and "4 of 4 dialogues finished" in result.stdout
    assert len(server.requests) == 4 * 8 + 1  # only the one that was in flight is sent again


def test_many_play_at_once_within_the_limit_and_all_wait_after_a_429(tmp_path, restaurants):
    together, times = threading.Barrier(3), []

    def model(body):
        times.append(time.monotonic())
        if len(times) > 3:
            return worker_model(body)
        together.wait(30)
        return Raw(429, headers={"Retry-After": "0.5"})

    with OpenAi(model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server, more="settings = { retries = 0 }"))
        summary = rehearse(tmp_path, "gpt", 6, 1, "--at-once", 3)
    assert (summary["finished"], summary["spoiled"]) == (6, []) and times[3] - times[2] >= 0.5


def test_a_rate_limit_that_does_not_lift_spoils_nothing(tmp_path, restaurants):
    with OpenAi(Raw(429, headers={"Retry-After": "3600"}), worker_model) as server:
        (tmp_path / "study.toml").write_text(restaurants + TUNED + user_at(server))
        assert "rate limit" in run("rehearse", tmp_path, "--user", "gpt", "--workers", 1, "--tasks", 1).stderr
        assert rehearse(tmp_path, "gpt", 1)["finished"] == 1


def test_the_turns_that_the_slu_missed_are_listed(tmp_path):
    say = '["wibble wobble", "to {1[text]} from {0[text]}", "to {1[text]} to {0[text]}"][turn.turns]'
    body = f'return {say}.format(*turn.card["facts"]) if turn.stage == 1 and turn.turns < 3 else "{GIVE_UP}"'
    (tmp_path / "study.toml").write_text(TUNED + function_user(tmp_path, body))
    nothing, value = rehearse(tmp_path, "mine", 1)["slu_misses"]
    assert nothing == {"dialogue": 1, "text": "wibble wobble", "problem": "understood nothing"}
    assert value["text"].count("to ") == 2 and value["problem"].startswith("missed ")


def move(*written, sent=(), replies=None, ask=(), options=()):
    """The move of a user whose player writes these in turn, after these messages."""
    answers, transcript = iter(written), [{"speaker": "system", "text": "Hello"}]
    for text, reply in zip(sent, replies or ["Pardon?"] * len(sent), strict=True):
        transcript += [{"speaker": "user", "text": text}, {"speaker": "system", "text": reply}]
    card = {"title": "Ask", "now": "", "facts": [], "ask": [{"slot": slot, "label": slot.title()} for slot in ask]}
    view = View(card, transcript, len(sent) >= 1, len(sent) >= 3, None, options, turns=len(sent))
    return ModelUser(lambda _: next(answers), "", "", stream(1, "test")).move(view)


def test_a_user_is_held_to_the_pages_rules():
    assert move('**User:** "To Harlem"') == "To Harlem"
    assert move("From: SoHo\nTo: Harlem") == "From: SoHo To: Harlem"
    assert move(f"Thanks! {STOP}", sent=["a"]) == EndStage(True)
    assert move(f"To Harlem {STOP}") == move(STOP, "To Harlem") == move("x" * 501, "To Harlem") == "To Harlem"
    assert move(GIVE_UP, f"`{GIVE_UP}`.", sent=["a"]) == "..."
    assert move("### give up ###", sent="abc") == EndStage(False)
    assert move(GIVE_UP, "2", sent="abc", ask=["stops"], options="xy") == EndStage(False, {}, 2)
    assert move(STOP, "Stops: 8", "2", sent="a", ask=["stops"], options="xy") == EndStage(True, {"stops": "8"}, 2)
    assert [move(STOP, answer, sent="a", options="xy").option for answer in ("None of these", "both")] == [0, None]


def test_only_real_lapses_spoil_a_dialogue():
    assert move("yes", sent=["yes"] * 4, replies="abcd") == "yes"
    for message in ("Can you help me?", "I'm an assistant professor.", "Thanks, that helps.", "Agent 47 is my name"):
        assert move(message) == message
    with pytest.raises(Spoiled, match="5 times"):
        move("b", sent="ababababa")
    for message in ("No response needed to this message.", "Your card says it is ready.", "Ready to assist you"):
        with pytest.raises(Spoiled, match="not speak as the customer"):
            move(message)


@pytest.mark.parametrize(
    ("written", "choices", "chosen"),
    [
        ("q: disagree.", ["Agree", "Disagree"], "Disagree"),
        ("1. **How was it?** = 2) Disagree", ["Agree", "Disagree"], "Disagree"),
        ('```json\n{"q": 2}\n```', ["Agree", "Disagree"], "Disagree"),
        ({"q": 1}, ["0", "1", "2"], "1"),
        ("q: 3", ["0", "1", "2"], None),
        ("Agree or Disagree", ["Agree", "Disagree"], None),
        (STOP, [], None),
    ],
)
def test_a_form_is_read_as_models_fill_it_in(written, choices, chosen):
    assert read_form(written, [FormField("q", "How was it?", choices)]).get("q") == chosen


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('name = "x"\nmodel = "m"', "give url and model"),
        ('name = "rules"\nfunction = "a:b"', "already in use"),
        ('name = "y"\nfunction = "a:b"', "cannot be 'x'"),
        ('name = "x"\nfunction = "a:b"', "simulated user 'x', 'a:b' could not be loaded"),
        ('name = "x"\nfunction = "a:b"\npersona = ["terse"]', "Did you mean 'personas'"),
        ('name = "x"\nfunction = "a:b"\npersonas = ["ters"]', "Did you mean 'terse'"),
        ('name = "x"\nurl = "http://127.0.0.1:1"\nmodel = "m"\nsettings.key_variable = "NO_KEY"', "NO_KEY is not set"),
    ],
)
def test_a_bad_simulated_user_is_explained(tmp_path, keys, message):
    (tmp_path / "study.toml").write_text(f"[[simulated_users]]\n{keys}")
    result = run("rehearse", tmp_path, "--user", "x")
    assert result.exit_code == 2 and message in result.stderr
