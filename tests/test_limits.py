"""Messages that are malformed, too large, too many, or meant for someone else's dialogue."""

import json
import socket
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
import requests
import socketio
from conftest import QUIET_STUDY, eventually
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from workers import Worker, join

from analysis import Log
from webchat.chat import protocol
from webchat.chat.rate_limit import BURST
from webchat.chat.sockets import MAX_TABS
from webchat.server.websockets import MAX_MESSAGE

STUDY = ""
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)
HELD_BOT = """
import pathlib, time
def reply(*_, folder=pathlib.Path(__file__).parent, **__):
    (folder / "asked").touch()
    while not (folder / "go").exists():
        time.sleep(0.01)
    return "Hello"
"""
WELL_FORMED = {
    "say": {"text": "hi"},
    "next": {"found": True},
    "survey": {},
    "problem": {"text": "slow"},
    "withdraw": {},
}
FIELDS = ["id", "task", "stage", "text", "found", "answer", "answers", "away", "pasted", "erase"]


@pytest.fixture(scope="module", autouse=True)
def batch(server):
    server.run("batch", "new", "main", "--places", 1000, "--tasks", 1)


def is_well_formed(event, message):
    with suppress(protocol.Refusal):
        return protocol.read(getattr(protocol, event.capitalize()), json.loads(json.dumps(message)))


def everything(server):
    with Log.for_reading(server.folder) as log:
        return {name: log.rows(f"select * from {name}") for name in log.table_names()}


@contextmanager
def bare_socket(server, name):
    token = join(server, name).json()["token"]
    address = f"ws://127.0.0.1:{server.port}/socket.io/?EIO=4&transport=websocket"
    with connect(address, proxy=None, max_queue=None) as line:
        line.send("40" + json.dumps({"token": token}))
        frame_from(line, '42["state"')
        yield line


def frame_from(line, start):
    frame = next(frame for frame in iter(lambda: line.recv(60), None) if frame.startswith((start, "44")))
    if frame.startswith("44"):
        raise ConnectionRefusedError(frame)
    return frame


def test_a_refused_message_changes_nothing(server):
    worker, before = Worker(server, "fuzzed"), everything(server)

    @settings(max_examples=BURST - 10)
    @given(
        event=st.sampled_from([*WELL_FORMED, "shout"]), field=st.sampled_from(FIELDS), junk=JUNK, whole=st.booleans()
    )
    def refused(event, field, junk, whole):
        message = junk if whole else {"id": "1", "task": 1, "stage": 1, **WELL_FORMED.get(event, {}), field: junk}
        assume(event not in WELL_FORMED or not is_well_formed(event, message))
        assert worker.socket.call(event, (message,))["error"] == "bad_message"

    refused()
    for body in (b"", b"[]", b"{", b"\xff", b'{"worker": 1e999}', b"[" * 60_000, b" " * 70_000):
        answer = requests.post(f"{server.url}/api/batches/main/join", body)
        assert (answer.status_code in (400, 413), answer.json()["error"]) == (True, "bad_message")
    assert everything(server) == before
    assert worker.say("hello")["text"]


def test_broken_frames_change_nothing_and_trouble_nobody(server):
    frames = ["", "x", "4", "49", "42", "42{", "42[]", "421[1]", "421[[]]", '42/admin,["panels"]', "451-[1]", b"\0"]
    frames += ['421["connect", {}, {}]', '421["disconnect"]', '421["*"]', "431[]", "40", "421" + "[" * 50_000]
    with ExitStack() as stack:
        lines = [stack.enter_context(bare_socket(server, "framer")) for _ in frames]
        bystander, before = Worker(server, "bystander"), everything(server)
        for line, frame in zip(lines, frames, strict=True):
            with suppress(ConnectionClosed, ConnectionRefusedError):
                line.send(frame)
                line.send('429["say"]')
                assert "error" in frame_from(line, "439")
    assert everything(server) == before
    assert bystander.say("hello")["text"]


def test_a_worker_reaches_only_their_own_dialogue(server):
    ann, bob = Worker(server, "ann"), Worker(server, "bob", secret="other")
    reply = ann.say("my private words", id="1")
    (visit,) = server.rows("select id as visit, worker, dialogue from visits where worker = 'ann'")
    assert bob.say("hello", id="1", token=ann.token, **visit) != reply
    assert bob.tell("withdraw", erase=True, **visit)["status"] == "done"
    assert "my private" not in json.dumps([bob.state, *bob.pushed.queue])
    assert ann.pushed.empty()
    ann.connect()
    assert [line["text"] for line in ann.state["transcript"][1:]] == ["my private words", reply["text"]]

    assert join(server, "ann", secret="other").status_code == join(server, "ann", secret=ann.token).status_code == 403
    (stored,) = server.rows("select hash from credentials where visit = ? and kind = 'token'", visit["visit"])
    for token in (None, "", "s3cret", stored["hash"], visit["visit"], {"a": 1}):
        with pytest.raises(socketio.exceptions.ConnectionError):
            socketio.Client().connect(server.url, auth={"token": token}, transports=["websocket"])
    assert "my private" not in requests.get(f"{server.url}/task/main?worker=ann").text


def test_an_old_tab_sees_nothing_of_whoever_takes_over_a_released_id(server):
    former = Worker(server, "shared")
    assert server.run("forget", "shared", "--yes").exit_code == 0
    Worker(server, "shared", secret="another").say("my private words")
    assert former.say("hello")["error"] == "bad_token"
    assert former.pushed.empty()


def test_a_waiting_message_never_lands_in_the_dialogue_of_whoever_takes_over(serve, restaurants, tmp_path):
    (tmp_path / "held.py").write_text(HELD_BOT)
    server = serve(restaurants + '[[conditions]]\nname = "held"\npolicy = "python"\nfunction = "held:reply"')
    former, answers = Worker(server, "shared"), []
    for _ in range(2):
        former.socket.emit("say", {"id": "1", "task": 1, "stage": 1, "text": "erase me"}, callback=answers.append)
    eventually((tmp_path / "asked").exists)
    assert server.run("forget", "shared", "--yes").exit_code == 0
    Worker(server, "shared", secret="another")
    (tmp_path / "go").touch()
    eventually(lambda: len(answers) == 2)
    assert ([answer["error"] for answer in answers], server.rows("select * from turns")) == (["released"] * 2, [])


def test_a_message_past_the_size_limit_is_refused_before_it_ends(server):
    def endless():
        while True:
            yield "x" * (MAX_MESSAGE // 10)

    with bare_socket(server, "long") as line, pytest.raises(ConnectionClosed, match="at most 1,000,000 characters"):
        assert not line.response.headers.get("Sec-WebSocket-Extensions")  # so nothing can unzip to more
        line.send(endless())


def test_a_flood_is_refused_for_that_worker_alone(server):
    other = Worker(server, "other")
    with bare_socket(server, "flood") as line:
        for number in range(1, 301):
            line.send(f'42{number}["here",{{}}]')
        assert other.say("hello")["text"]
        answers = [json.loads(frame[frame.index("[") :])[0] for frame in (frame_from(line, "43") for _ in range(300))]
    assert {answer.get("error") for answer in answers} == {None, "too_fast"}
    assert answers.count({}) >= BURST
    assert 429 in (join(server, "flood").status_code for _ in range(2 * BURST))


def test_a_worker_can_have_only_so_many_tabs(server):
    with ExitStack() as tabs:
        for _ in range(MAX_TABS):
            tabs.enter_context(bare_socket(server, "tabs"))
        with pytest.raises(ConnectionRefusedError, match="already open in 20 tabs"):
            tabs.enter_context(bare_socket(server, "tabs"))
    assert Worker(server, "tabs").say("hello")["text"]


def test_a_client_with_no_websocket_can_poll(server):
    with socketio.SimpleClient(handle_sigint=False) as client:
        client.connect(server.url, auth={"token": join(server, "poller").json()["token"]}, transports=["polling"])
        assert client.call("say", {"id": "1", "task": 1, "stage": 1, "text": "hello"})["text"]


def test_a_crowded_server_turns_newcomers_away_until_silent_connections_time_out(serve, restaurants, monkeypatch):
    monkeypatch.setattr("webchat.server.http.MAX_CONNECTIONS", 5)
    monkeypatch.setattr("webchat.server.http.SECONDS_OF_SILENCE", 2)
    worker = Worker(server := serve(restaurants + QUIET_STUDY), "ann")
    with ExitStack() as silent:
        for _ in range(4):
            silent.enter_context(closing(socket.create_connection(("127.0.0.1", server.port))))
        refusal = join(server, "bob")
        assert (refusal.status_code, "too many people" in refusal.json()["message"]) == (503, True)
        assert worker.say("hello")["text"]
        eventually(lambda: join(server, "bob").ok)
