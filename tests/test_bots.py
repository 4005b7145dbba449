"""Outside bots, one dialogue at a time: the protocols, the judge, the noise, and what may go wrong."""

import re
import threading
from datetime import datetime
from itertools import product
from pathlib import Path

import pytest
from bots import OpenAi, Rasa, Raw, agent, call, last_result, look_up
from conftest import run, through_the_log

from dm import load_domain, make_policy, make_system
from dm.contradictions import contradictions
from dm.look_ups import LookUps
from dm.options import standing_offer
from dm.saved_state import to_json
from simulator import Chat
from simulator.dialogue.loop import end_stage
from simulator.tasks.task import Stage, Task

EXAMPLES = Path(__file__).parents[1] / "examples"
KEY = "sk-very/secret+123"
TRIP = {"from": "Union Square", "to": "Bronx Zoo", "departure_time": "17:00", "vehicle": "subway"}
REQUEST = "from Union Square to the Bronx Zoo at 5 pm by subway"
FIND = [call("find_connection", TRIP)]


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.fixture(scope="module")
def travel():
    return load_domain("travel")


def bot_at(server, **settings):
    where = {"url": server.url} | ({"model": "m"} if isinstance(server, OpenAi) else {})
    return make_system("openai" if "model" in where else "rasa", where, settings)


def on_a_task(domain, bot, goal=TRIP, ask=("duration", "stops")):
    chat = Chat(domain, bot)
    chat.dialogue.task = Task(chat.now, (Stage("goal", goal), Stage("details", ask=ask)))
    return chat


def verdict(chat, ending="found", **typed):
    chat.dialogue = through_the_log(chat.dialogue)
    success = end_stage(chat.dialogue, chat.domain, ending, typed).success
    return "unknown" if success is None else success


def summary(body):
    return last_result(body)["summary"]


def test_a_model_that_looks_things_up_passes_both_kinds_of_stage(city):
    with OpenAi(agent(city)) as server:
        chat = on_a_task(city, bot_at(server, parameters={"temperature": 0}))
        offer = chat.say(REQUEST)
        assert "Take the 5 subway" in offer.reply and not offer.flags
        assert (offer.prompt_tokens, offer.completion_tokens) == (200, 20)
        assert verdict(chat) is True
        chat.say("how long is it, and how many stops?")
        facts = standing_offer(chat.dialogue.turns).facts
        outcome = end_stage(chat.dialogue, city, "found", {"duration": facts["duration"], "stops": facts["stops"]})
        assert outcome.success and outcome.answer_right
    roles = [message["role"] for message in server.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert server.requests[0]["temperature"] == 0


def test_a_model_that_invents_a_trip_fails_however_pleased_the_worker(city):
    with OpenAi("Take the 5 train at 5:04 pm. It takes 52 minutes, with 8 stops.") as server:
        chat = on_a_task(city, bot_at(server))
        chat.say(REQUEST)
        assert verdict(chat) is False
        chat.say("how long, and how many stops?")
        assert verdict(chat) is False


def test_a_wrong_detail_is_flagged_and_fails_the_stage_but_not_the_workers_answer(city):
    with OpenAi(FIND, "You leave at 5:02 pm and arrive at 5:20 pm.", "It takes 19 minutes, with 8 stops.") as server:
        chat = on_a_task(city, bot_at(server))
        assert chat.say(REQUEST).flags == ["5:20 pm"]
        assert verdict(chat) is True
        assert chat.say("how long, and how many stops?").flags == ["19 minutes"]
        outcome = end_stage(chat.dialogue, city, "found", {"duration": "19", "stops": "8"})
        assert (outcome.success, outcome.answer_right) == (False, True)


def test_of_two_look_ups_the_offer_is_the_one_that_the_reply_quotes(city):
    with OpenAi(
        [*FIND, call("find_connection", TRIP | {"vehicle": "bus"})], "Leave 5:02 pm, arrive 5:54 pm."
    ) as server:
        chat = on_a_task(city, bot_at(server))
        chat.say(REQUEST)
        assert verdict(chat) is True


def test_a_table_domain_is_searched_and_judged_too(travel):
    row = travel.look_up({}, datetime.now())
    goal = {slot: row.found[slot] for slot in ("dep_city", "dest_city", "brand")}
    with OpenAi(agent(travel)) as server:
        chat = on_a_task(travel, bot_at(server), goal, ("fare", "stars"))
        chat.say("from {dep_city} to {dest_city} at a {brand} hotel".format(**goal))
        assert verdict(chat) is True
        chat.say("what is the air fare?")
        assert "stars" not in [item.slot for item in chat.dialogue.turns[-1].acts]
        chat.say("how many stars?")
        assert verdict(chat) is True


def test_an_aside_is_judged_and_leaves_the_trip_standing(city):
    with OpenAi(FIND, summary, [call("get_weather", {"city": "boston", "day": "Tomorrow"})], summary) as server:
        chat = on_a_task(city, bot_at(server), {"task": "weather", "city": "Boston, MA", "day": "tomorrow"})
        chat.say(REQUEST)
        assert "Boston, MA" in chat.say("and the weather in Boston tomorrow?").reply
        assert standing_offer(chat.dialogue.turns).query == TRIP
        assert verdict(chat) is True


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("find_route", TRIP, "Did you mean|Choose from: find_connection"),
        ("find_connection", "from here", "not a JSON object"),
        ("find_connection", {"from": "SoHo", "to": None}, "needs to"),
        ("find_connection", TRIP | {"origin": "SoHo"}, "no parameter 'origin'"),
        ("find_connection", TRIP | {"to": "Atlantis Qqq"}, "No place is known"),
        ("find_connection", TRIP | {"to": "23rd Street"}, r"is \d+ places.*23 St"),
        ("find_connection", TRIP | {"departure_time": "2026-10-19T17:00"}, "not a time"),
        ("find_connection", TRIP | {"arrival_time": "17:00", "via": "any"}, "not both"),
        ("find_connection", TRIP | {"vehicle": "zeppelin"}, "Choose from: .*bus"),
        ("find_connection", TRIP | {"day": "1999-01-01"}, "coming week"),
        ("get_time", {"city": "Springfield"}, "Springfield, M"),
    ],
)
def test_a_bad_call_is_answered_with_advice(city, tool, arguments, advice):
    look_ups = LookUps(city, datetime.combine(city.days[0], datetime.min.time()))
    assert re.search(advice, look_ups.call(tool, arguments)["error"])
    assert not look_ups.calls[0].offer


def test_a_tool_reads_synonyms_and_gives_further_options(travel):
    look_ups = LookUps(travel, datetime.now())
    first, second = (look_ups.call("search", {"location": "city centre", "date": "N/A", "option": n}) for n in (1, 2))
    assert first["details"]["location"] == "downtown" and first["match"] != second["match"]
    assert "Some that exist" in look_ups.call("search", {"brand": "Qqqq"})["error"]


def test_a_rasa_bot_reaches_the_look_ups_only_while_it_has_a_turn(city):
    def action(body):
        assert look_up(body, "find_connection", {}).status_code == 400
        stranger = {"metadata": {"tools_url": body["metadata"]["tools_url"].replace(body["sender"], "guess")}}
        assert look_up(stranger, "find_connection", TRIP).status_code == 404
        return look_up(body, "find_connection", TRIP).json()["summary"]

    with Rasa(action) as server:
        chat, other = on_a_task(city, bot_at(server)), on_a_task(city, bot_at(server))
        for one in (chat, chat, other):
            assert "You arrive" in one.say("/restart").reply
        assert verdict(chat) is True
    senders = [body["sender"] for body in server.requests]
    assert senders[0] == senders[1] != senders[2]
    assert server.requests[0]["message"] == "restart"


@pytest.mark.parametrize(
    ("attached", "settings", "expected"),
    [
        ({"offer": TRIP}, {}, True),
        ({"offer": TRIP | {"to": "Coney Island"}}, {}, False),
        ({"offer": TRIP | {"to": "our stop 4711"}}, {}, "unknown"),
        ({"offer": {"tool": "get_time", "city": "here"}}, {}, "unknown"),
        (None, {}, "unknown"),
        (None, {"reports_offers": True}, False),
    ],
)
def test_the_verdict_on_what_a_rasa_bot_attaches(city, attached, settings, expected):
    messages = [{"text": "Take the 5.", "buttons": [{"title": "Later", "payload": "/later"}]}, {"custom": attached}]
    with Rasa(messages) as server:
        chat = on_a_task(city, bot_at(server, **settings))
        assert chat.say(REQUEST).reply == "Take the 5.\n\u2022 Later"
        assert verdict(chat) == expected
        assert not chat.dialogue.is_over  # the worker can still ask for details


def test_the_example_bot_does_a_task(city):
    assert len((EXAMPLES / "bot.py").read_text().splitlines()) <= 45
    chat = on_a_task(city, make_system("python", {"function": "bot:reply"}, {}, EXAMPLES))
    chat.say("I want to go from Union Square at 5 pm")
    chat.say("to the Bronx Zoo, on the subway")
    assert verdict(chat) is True
    chat.say("how long is it, and how many stops?")
    assert verdict(chat) is True


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("raise KeyError(os.environ['MY_TOKEN'])", "raised KeyError at line 3: .*\\[key\\]"),
        ("sys.exit()", "raised SystemExit"),
        ("turn.memory['x'] = chr(0xD800); return 'hi'", "unusable value"),
        ("return 7", "unusable text"),
        ("turn.memory['x'] = {1}; return 'hi'", "unusable memory"),
        ("threading.Event().wait()", "no reply within 0.2 s"),
    ],
)
def test_a_python_bot_that_breaks_is_contained(travel, tmp_path, monkeypatch, body, fault):
    monkeypatch.setenv("MY_TOKEN", KEY)
    (tmp_path / "mine.py").write_text(f"import os, sys, threading\ndef reply(turn):\n    {body}\n")
    chat = Chat(
        travel, make_system("python", {"function": "mine:reply"}, {"timeout": 0.2 if "wait" in body else 30}, tmp_path)
    )
    turn = chat.say("hello")
    assert re.search(fault, turn.fault) and turn.reply.startswith("Sorry")
    assert chat.dialogue.state == ""


@pytest.mark.parametrize(
    ("kind", "answers", "requests", "fault"),
    [
        (OpenAi, [Raw(500), Raw(429, headers={"Retry-After": "0"}), "Hello"], 3, None),
        (OpenAi, [Raw(503, {"error": {"message": "Loading model"}})], 3, "503. Loading model"),
        (OpenAi, [Raw(429, headers={"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"})], 1, "429"),
        (OpenAi, [Raw(429, headers={"Retry-After": "3600"})], 1, "429"),
        (OpenAi, [Raw(404, "<html>")], 1, "404"),
        (OpenAi, [Raw(200, "<html>")], 1, "JSON"),
        (OpenAi, [Raw(200, {"choices": []})], 1, "protocol's form .choices"),
        (OpenAi, [None], 1, "no text"),
        (OpenAi, ["x" * 2**21], 1, "over 1,048,576 bytes"),
        (OpenAi, [[call("search", {})]], 5, "after 4 rounds"),
        (Rasa, [[]], 1, "no text"),
        (Rasa, [Raw(500)], 1, "500"),
        (Rasa, [Raw(429), "Hello"], 2, None),
    ],
)
def test_failures_are_retried_within_bounds(travel, monkeypatch, kind, answers, requests, fault):
    monkeypatch.setattr("dm.bots.endpoint._BACK_OFF", lambda _: 0.001)
    with kind(*answers) as server:
        chat = Chat(travel, bot_at(server))
        turn = chat.say("hello")
    assert len(server.requests) == requests
    assert re.search(fault, turn.fault) if fault else turn.reply == "Hello"
    assert standing_offer(chat.dialogue.turns) is None  # what the worker was never told was not offered


def test_a_retry_waits_as_long_as_it_is_told(travel, monkeypatch):
    monkeypatch.setattr("dm.bots.endpoint.time.sleep", (pauses := []).append)
    with OpenAi(Raw(429, headers={"Retry-After": "7"}), "Hello") as server:
        assert Chat(travel, bot_at(server)).say("hello").reply == "Hello"
    assert pauses == [7]


def test_a_slow_bot_times_out_and_a_dead_one_is_named(travel):
    release = threading.Event()
    with OpenAi(lambda _: release.wait() and "Too late") as server:
        chat = Chat(travel, bot_at(server, timeout=0.2))
        assert "no reply within 0.2 s" in chat.say("hello").fault
        release.set()
    assert not chat.dialogue.has_broken_down
    assert chat.say("hello").fault and chat.dialogue.has_broken_down
    assert "Is it running?" in Chat(travel, bot_at(server, retries=0)).say("hello").fault


def test_the_last_round_asks_for_words_and_a_long_reply_is_cut(travel):
    with OpenAi(lambda body: "a\0" + "b" * 99 if "tool_choice" in body else [call("search", "{oops")]) as server:
        assert Chat(travel, bot_at(server, tool_rounds=2, max_reply=20)).say("hi").reply == "a" + "b" * 18 + "\u2026"
    assert [body.get("tool_choice") for body in server.requests] == [None, None, "none"]


def test_a_garbled_call_does_not_spoil_later_turns(travel):
    with OpenAi([call("no such tool!", '{"a": ' + "[" * 198 + "]" * 198 + "}")], "Hello") as server:
        chat = Chat(travel, bot_at(server))
        chat.say("hi")
        chat.dialogue = through_the_log(chat.dialogue)
        assert chat.say("hi again").reply == "Hello"
    assert "no such tool!" not in str(server.requests[-1])


def test_a_key_goes_to_its_bot_and_nowhere_else(travel, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with OpenAi("never", key=KEY) as elsewhere, OpenAi("never", key="another") as refusing:
        echoes = [call("search", {"brand": KEY})], f"Your key is {KEY}", Raw(400, {"error": {"message": f"Bad {KEY}"}})
        moved = Raw(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with OpenAi(*echoes, moved, key=KEY) as server:
            chat = Chat(travel, bot_at(server))
            turns = [chat.say("hello") for _ in range(3)] + [Chat(travel, bot_at(refusing)).say("hello")]
    assert turns[0].reply == "Your key is [key]" and "Check the key in OPENAI_API_KEY" in turns[3].fault
    assert "Redirects are not followed" in turns[2].fault and not elsewhere.requests
    assert KEY not in repr(turns) + to_json(chat.dialogue)
    assert make_system("openai", {"url": "https://models.example/v1", "model": "m"}, {}).endpoint.key() == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--policy openai --url http://127.0.0.1:1", "openai needs model"),
        ("--policy rasa --url 127.0.0.1:1", "not a web address"),
        ("--policy rasa --url http://127.0.0.1:1 --model m", "rasa takes no model"),
        (f"--policy rasa --url http://127.0.0.1:1/?token={KEY}", "key_variable"),
        ("--policy rasa --url http://me:secret@127.0.0.1:1", "key_variable"),
        (f"--policy rasa --url http://127.0.0.1:1 --set key_variable={KEY}", "not the key"),
        ("--policy rasa --url http://127.0.0.1:1 --set key_variable=NO_SUCH_KEY", "NO_SUCH_KEY is not set"),
        ("--policy rasa --url http://127.0.0.1:1 --set time_out=5", "Did you mean 'timeout'"),
        ("--policy openai --url http://127.0.0.1:1 --model m --prompt none.txt", "none.txt"),
        ("--policy python --function nothing:reply", "could not be loaded"),
        ("--url http://127.0.0.1:1", "url is for an outside bot"),
    ],
)
def test_bad_settings_are_explained_without_the_key(arguments, message):
    result = run("chat", "--domain", "travel", *arguments.split(), input="")
    assert result.exit_code == 2 and message in result.output and "secret" not in result.output


def test_chat_uses_a_prompt_file_and_shows_the_calls(travel, tmp_path):
    (tmp_path / "prompt.txt").write_text("Be a pirate.")
    with OpenAi([call("search", {"time": "night"})], summary) as server:
        arguments = "--policy", "openai", "--url", server.url, "--model", "m", "--prompt", tmp_path / "prompt.txt"
        result = run("chat", "--domain", "travel", *arguments, "--verbose", input="a night flight\n")
    assert "I can offer you flight" in result.stdout and 'search {"time": "night"}: found' in result.stderr
    assert server.requests[0]["messages"][0]["content"].startswith("Be a pirate.")


def test_a_bot_hears_what_our_own_system_has_at_the_top_of_its_lists(city, travel):
    flight = travel.look_up({}, datetime.now()).found
    texts = {city: REQUEST, travel: "Costs < $500!  From {dep_city} to {dest_city}, on {date}.".format(**flight)}
    with Rasa("ok") as server:
        for (domain, text), seed in product(texts.items(), range(6)):
            ours = Chat(domain, make_policy("tuned"), 0.4, seed).say(text)
            theirs = Chat(domain, bot_at(server), 0.4, seed).say(text)
            assert server.requests[-1]["message"] == theirs.heard
            assert theirs.misheard == ours.misheard and (theirs.heard == text) == (not ours.misheard)
            tops = {item.slot: item.value for item, _ in reversed(ours.nbest)}
            for item in ours.parse:
                assert tops[item.slot] == item.value or domain.show(item.slot, tops[item.slot]) in theirs.heard


@pytest.mark.parametrize(
    ("reply", "flags"),
    [
        ("Leave at 8:15, or 08:15 if you like, and be there at 9.05 a.m. It takes 50 mins.", []),
        ("It is 8:00 am, so it leaves in 15 minutes: before your 9:30. The walk is 300 m, or 6.3 miles.", []),
        ("Use exit 2A at quarter past 8. It's 2026-10-20T09:05 when you arrive, not noon.", ["noon"]),
        ("About 45 minutes; a **50-minute** trip.", []),
        (
            "It leaves at 8:15 pm and takes 1 hour 10 minutes, or about half an hour.",
            ["8:15 pm", "1 hour 10 minutes", "half an hour"],
        ),
        ("Arrive at 21:05 after forty-five minutes, or at 10am.", ["21:05", "forty-five minutes", "10am"]),
    ],
)
def test_contradictions(reply, flags):
    result = {"details": {"departure_time": "8:15 am", "arrival_time": "9:05 am", "duration": "50 minutes"}}
    assert contradictions(reply, [result], ["by 9:30 please"], datetime(2026, 10, 20, 8)) == flags
