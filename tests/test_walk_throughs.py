"""The walk-throughs run at their full size, and print what they quote. Files that they do not make are invented."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from bots import OpenAi
from conftest import ROOT, run, run_json
from servers import Server
from test_docs import PAGES, follow, read
from test_importing import chat, results
from workers import Worker

from benchmarks.pictures import PICTURES
from webchat import init_study


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)


def test_the_thesis():
    follow("thesis.md", smaller={})
    assert "Learning and frozen phases" in Path("thesis.html").read_text(encoding="utf-8")


def be_a_guest(study):
    server = Server(study)
    try:
        worker = Worker(server, "reader", batch="first")
        while worker.state["status"] == "chatting":
            if worker.say(worker.state["card"]["scenario"])["text"].startswith("Shall I"):
                worker.say("Yes")
            worker.send("next", found=True)
        assert worker.tell("withdraw")["code"]
        worker.socket.disconnect()
    finally:
        server.kill()


def test_your_own_agent():
    follow("own-agent.md", smaller={}, serve=be_a_guest)
    page = Path("hotel.html").read_text(encoding="utf-8")
    assert "Simulated users beside people" in page and "no real worker took part" not in page


def test_your_own_agent_with_a_model_on_both_sides():
    def model(body):
        return "How can I help?" if "tools" in body else "###STOP###" if len(body["messages"]) > 2 else "Hello"

    study = init_study(Path("hotel"), example="tools")
    (command,) = re.findall(r"crowdstage (rehearse hotel --user gpt.*)", read("own-agent.md"))
    with OpenAi(model) as server:
        uncommented = re.sub(r"(?m)^# (?=\[\[|(name|policy|url|model|personas) =)", "", study.read_text())
        study.write_text(uncommented.replace("http://127.0.0.1:8080/v1", server.url))
        assert run(*command.split(), "--workers", 3, "--tasks", 1).exit_code == 0
    played = {one["name"]: one["dialogues"] for one in run_json("report", "hotel")["conditions"]}
    assert played == {"hasty": 1, "careful": 1, "model": 1}
    assert any("saver rate" in body["messages"][0]["content"] for body in server.requests if "tools" in body)


def test_your_own_results():
    Path("gpt-4o-airline.json").write_text(json.dumps(results([1, 0], [0, 0], [1, 1])))
    Path("sonnet-35-new-airline.json").write_text(json.dumps(results([1, 1], [0, 1], [1, 1])))
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("data/dialogues.json", json.dumps([chat(0, "user", "system"), chat(1, "user", "system")]))
    follow("own-results.md", smaller={})
    airline, corpus = (Path(f"{name}.html").read_text(encoding="utf-8") for name in ("airline", "corpus"))
    assert all(words in airline for words in ("Simulated results", "pass^2", "Transcripts")) and "line 1" in corpus


def test_every_picture_is_shown_and_has_a_script():
    shown = {name for page in PAGES for name in re.findall(r"pictures/(\w+)\.png", read(page))}
    assert shown == {path.stem for path in (ROOT / "docs").rglob("*.png")} == PICTURES.keys()
