"""What today's providers and models do beyond the plain protocol. tests/bots.py holds each one's rules."""

import re

import pytest
from bots import Azure, DeepSeek, Gemini, OpenAi, OpenRouter, Rasa, Raw, call
from conftest import through_the_log
from pages import PHONE, assert_accessible, consent, say
from test_bots import FIND, KEY, REQUEST, TRIP, bot_at, no_key, on_a_task, summary, travel, verdict  # noqa: F401

from dm import InputError, make_system
from dm.saved_state import to_json
from simulator import Chat


def completion(finish_reason="stop", **message):
    usage = {"prompt_tokens": 7, "completion_tokens": 3}
    return Raw(200, {"choices": [{"finish_reason": finish_reason, "message": message}], "usage": usage})


@pytest.mark.parametrize("provider", [DeepSeek, OpenRouter, Gemini])
def test_reasoning_goes_back_to_the_model_across_turns_and_restarts_and_nowhere_else(city, provider):
    with provider(FIND, summary, Raw(400), FIND, summary) as server:
        chat = on_a_task(city, bot_at(server))
        assert "Take the 5" in chat.say(REQUEST).reply
        assert chat.say("this one fails").fault
        restarted = on_a_task(city, bot_at(server))
        restarted.dialogue = through_the_log(chat.dialogue)
        assert "Take the 5" in restarted.say("once more").reply
        assert verdict(restarted) is True
    assert str(server.requests[-1]).count("private thought") >= 2
    assert "this one fails" not in str(server.requests[-1])
    assert "private thought" not in to_json(restarted.dialogue.turns)
    assert restarted.dialogue.turns[0].model == "m-2026-01-01"


@pytest.mark.parametrize(
    "content",
    [
        "<think>\nIt leaves at 9:59 pm?\n</think>\n\nHello",
        "It leaves at 9:59 pm?\n</think>\n\nHello",
        "<THINKING>one</THINKING>Hel<thought>two</thought>lo<think>never closed",
        "[THINK]Hm.[/THINK]Hello",
        [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hello"}],
        [{"type": "text", "text": "Hel"}, {"type": "reference", "reference_ids": [1]}, {"type": "text", "text": "lo"}],
    ],
)
def test_only_the_words_meant_for_the_worker_are_the_reply(travel, content):  # noqa: F811
    with OpenAi(completion(content=content, tool_calls=[])) as server:
        chat = Chat(travel, bot_at(server))
        assert [chat.say("hi").reply for _ in range(2)] == ["Hello", "Hello"]


def test_any_kind_of_bot_has_its_reasoning_removed(travel):  # noqa: F811
    with Rasa("x" * 9000 + "</think>Hello") as server:
        assert Chat(travel, bot_at(server)).say("hi").reply == "Hello"


@pytest.mark.parametrize(
    ("reason", "message", "fault"),
    [
        ("length", {"content": "Take the"}, "cut short.*max_completion_tokens"),
        ("length", {"tool_calls": [{"id": "1", "function": call("search", {})}]}, "cut short"),
        ("content_filter", {}, "content filter"),
        ("stop", {"content": "<think>Hm.</think>"}, "no text"),
    ],
)
def test_an_unfinished_reply_fails_the_turn_and_still_costs(travel, reason, message, fault):  # noqa: F811
    with OpenAi(completion(reason, **message)) as server:
        turn = Chat(travel, bot_at(server)).say("hi")
    assert re.search(fault, turn.fault) and not turn.calls and turn.prompt_tokens == 7


@pytest.mark.parametrize(
    ("answer", "requests", "fault"),
    [
        (Raw(400, [{"error": {"code": 400, "message": "No such model", "status": "INVALID_ARGUMENT"}}]), 1, "No such"),
        (Raw(200, {"error": {"code": 402, "message": "Insufficient credits"}}), 1, "402. Insufficient credits"),
        (
            Raw(200, {"error": {"code": 502, "message": "Provider error", "metadata": {"raw": "Down"}}}),
            3,
            "error: Down",
        ),
        (Raw(200, {"choices": [{"message": {"content": "Ta"}, "error": {"message": "Lost"}}]}), 1, "Lost"),
        (Raw(403, {"error": {"message": "Flagged", "metadata": {"reasons": ["hate"]}}}), 1, "403. Flagged"),
        (Raw(422, {"object": "error", "message": "Extra inputs"}), 1, "Extra inputs"),
        (Raw(400, {"error": {"message": "Function tools with reasoning_effort are not supported"}}), 1, '= "none"'),
        (Raw(400, {"error": {"message": "request exceeds the available context size"}}), 1, "--ctx-size"),
    ],
)
def test_an_error_keeps_its_cause_and_gains_its_remedy(travel, monkeypatch, answer, requests, fault):  # noqa: F811
    monkeypatch.setattr("dm.bots.endpoint._BACK_OFF", lambda _: 0.001)
    with OpenAi(answer) as server:
        assert re.search(fault, Chat(travel, bot_at(server)).say("hi").fault)
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    "path",
    [
        "/openai/v1/",
        "/openai/deployments/mine?api-version=2024-10-21",
        "/openai/deployments/mine/chat/completions?api-version=2025-04-01-preview",
    ],
)
def test_both_kinds_of_azure_address_work(travel, monkeypatch, path):  # noqa: F811
    monkeypatch.setenv("AZURE_KEY", KEY)
    with Azure("Hello", key=KEY) as server:
        bot = make_system("openai", {"url": server.url + path, "model": "mine"}, {"key_variable": "AZURE_KEY"})
        assert Chat(travel, bot).say("hi").reply == "Hello"


@pytest.mark.parametrize(("query", "fix"), [("", "api-version="), (f"?api-version=2024-10-21&key={KEY}", "query")])
def test_an_azure_address_has_a_version_and_nothing_else(query, fix):
    with pytest.raises(InputError, match=fix):
        make_system("openai", {"url": f"http://127.0.0.1:1/openai/deployments/mine{query}", "model": "m"}, {})


def test_a_rasa_offer_with_no_text_is_worded_by_us_and_no_slash_gets_through(city):
    with Rasa([{"custom": {"offer": TRIP}}]) as server:
        chat = on_a_task(city, bot_at(server))
        assert "Take the 5" in chat.say("/\u00a0/\u2003/restart").reply
        assert verdict(chat) is True
    assert server.requests[0]["message"] == "restart"


MARKDOWN = """### Two **good** options
3. *Cinder* costs $5 * 2 <b>each</b> &amp; `tax`
4. Snake_case_inn
   - nested

| Name | Price | Address | Telephone | Opening hours |
|:--|--:|---|---|---|
| Cinder | $1,399 | 12 Cinder Street | 555-0113 | 9 am to 5 pm |

See [our site](http://127.0.0.1:9/a) ![a map](http://127.0.0.1:9/b.png) <img src=x onerror=alert(1)>
\u2022 8:05 am: Walk to **Canal St**"""


def test_markdown_is_set_out_and_can_neither_run_nor_load_anything(serve, open_page, tmp_path):
    (tmp_path / "bot.py").write_text(f"def reply(turn):\n    return {MARKDOWN!r}", encoding="utf-8")
    server = serve('[[conditions]]\nname = "bot"\npolicy = "python"\nfunction = "bot:reply"')
    page = open_page(f"{server.url}/task/main", **PHONE)
    consent(page)
    shown, reply = say(page, "**as typed**"), page.locator(".system").last
    assert page.locator(".user").inner_text() == "**as typed**"
    assert reply.locator("strong, em, code").all_inner_texts() == ["good", "Cinder", "tax", "Canal St"]
    assert reply.locator("ol[start='3'] > li").count() == 2 and reply.locator("td").nth(1).inner_text() == "$1,399"
    assert reply.locator("a, img").count() == 0
    for text in ("$5 * 2 <b>each</b> &amp;", "Snake_case_inn", "our site (http://127.0.0.1:9/a) a map <img src=x"):
        assert text in shown
    assert_accessible(page)
