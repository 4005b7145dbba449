"""Damaged, absurd and oversized input to the dialogue system and the simulator: each is refused, with its cause."""

import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, suppress
from functools import cache

import numpy as np
import pytest
from conftest import ROOT, run, state_of
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dm import (
    Belief,
    GPSarsa,
    InputError,
    Item,
    load_domain,
    make_policy,
    make_system,
    new_domain,
    write_whole,
    written,
)
from dm.chance import stream
from dm.files import MB
from dm.files.archives import pack, unpack
from dm.files.tables import read_tables
from dm.pipeline.acts import read_items
from dm.pipeline.policies import load_learner
from dm.pipeline.policies.learner import FORMAT_VERSION
from simulator import Chat, Scenario, simulate, train

NAMES = st.sampled_from(["inform", "to", "_2", "caf\u00e9"])
PUNCTUATED = st.lists(st.sampled_from([*"()&= \nx", ") & ", "a("]) | st.characters(), max_size=12).map("".join)
ITEMS = NAMES.map(Item) | st.builds(Item, NAMES, NAMES, PUNCTUATED.map(str.strip))
TRAVEL = load_domain("travel")
WORDS = (
    "from to not no yes any Boston Miami bostn June 3rd twenty one hundred morning downtown fare stars wrong another "
    "previous restart repeat help bye thanks date , ? $ - -> 6/1 \u0130 \u00b2 \u0301 \ufdfa"
)
TURNS = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=10).map(" ".join)


@given(st.lists(ITEMS, max_size=4))
@example([Item("inform", "food", "Fish (fresh) & chips(large)"), Item("bye")])
def test_items_are_read_back_as_they_were_written(items):
    assert read_items(written(items)) == items


@given(PUNCTUATED)
def test_junk_is_refused_or_is_items(text):
    with suppress(InputError):
        items = read_items(text)
        assert read_items(written(items)) == items


@settings(max_examples=60)
@given(st.lists(TURNS, max_size=8), st.sampled_from(["handcrafted", "gpsarsa", "hla", "random"]), st.integers(0, 9))
def test_a_table_domain_answers_any_text_and_hears_only_values_that_it_has(turns, policy, seed):
    chat = Chat(TRAVEL, make_policy(policy), error_rate=0.3 * (seed % 2), seed=seed)
    for text in turns:
        _, spans = TRAVEL.understand_with_spans(text, state_of(chat).said, chat.now)
        assert all(0 <= span.start < span.end <= len(text) for span in spans)
        exchange = chat.say(text)
        assert exchange.reply and exchange.parse
        for _, slot, value in exchange.parse:
            assert slot not in TRAVEL.ontology.slots or value in ("", "any", *TRAVEL.ontology.slots[slot].values)


@cache
def saved(name):
    return train(make_policy(name), Scenario(), 5, 0.3)[0].to_bytes()


@given(st.sampled_from(["gpsarsa", "hla"]), st.integers(0, 10**6), st.integers(0, 40), st.binary(max_size=4))
def test_a_policy_with_damaged_bytes_is_refused_or_unchanged(name, at, lost, added):
    data = saved(name)
    at %= len(data)
    with suppress(InputError):
        assert load_learner(data[:at] + added + data[at + lost :], "file").to_bytes() == data


SPOILT = [
    lambda array: array.ravel()[1:],
    lambda array: array[..., None],
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.zeros(array.shape),
    lambda array: np.array(-1),
    lambda array: np.array("{}"),
    lambda array: np.frombuffer(b"[[0, -3], 7]", np.uint8),
]


@given(st.sampled_from(["gpsarsa", "hla", "q"]), st.integers(0, 99), st.sampled_from([None, *SPOILT]))
def test_a_policy_with_a_wrong_part_is_refused_or_works(name, at, spoil):
    arrays = dict(unpack("policy", FORMAT_VERSION, saved(name), "file", ""))
    array = arrays.pop(key := list(arrays)[at % len(arrays)])
    try:
        learner = load_learner(pack("policy", FORMAT_VERSION, arrays | ({key: spoil(array)} if spoil else {})), "file")
    except InputError:
        return
    decision = learner.decide(Belief(), Scenario().load().domain.ontology, stream(0, "test"), explore=True)
    assert decision.acts and np.isfinite(list(decision.values.values())).all()


def test_a_policy_that_would_unzip_past_the_limit_is_not_unzipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("format.npy", b"")
        archive.infolist()[0].file_size = 1025 * MB
    with pytest.raises(InputError, match="once unzipped, is over the limit of 1,024 MB"):
        load_learner(buffer.getvalue(), "file")


@pytest.mark.parametrize(
    ("name", "start", "megabytes", "command"),
    [
        ("big.csv", b"", 200, "domain new big.csv new"),
        ("big.json", b"", 200, "domain new big.json new"),
        ("big.db", b"SQLite format 3", 200, "domain new big.db new"),
        ("domain.toml", b"", 5, "chat --domain ."),
        ("big.toml", b"", 5, "simulate --users big.toml"),
        ("big.npz", b"", 1024, "simulate --policy big.npz"),
        ("big.txt", b"", 1, "chat --policy openai --url http://127.0.0.1:1 --model none --prompt big.txt"),
    ],
)
def test_a_file_over_its_limit_is_not_read(tmp_path, monkeypatch, name, start, megabytes, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(start)
    os.truncate(name, megabytes * MB + 1)
    result = run(*command.split())
    assert (result.exit_code, f"{name} is over the limit of {megabytes:,} MB" in result.stderr) == (2, True)


def test_a_small_file_cannot_hold_a_table_over_the_limit(tmp_path):
    (tmp_path / "long.csv").write_text("a\n" * 2_000_002)
    (tmp_path / "wide.csv").write_text(",".join(f"c{at}" for at in range(2001)) + "\n1,2")
    (tmp_path / "sparse.json").write_text(json.dumps([{f"c{at % 2000}": 1} for at in range(20_001)]))
    with closing(sqlite3.connect(tmp_path / "sparse.db")) as database, database:
        database.execute(f"create table wide ({', '.join(f'c{at}' for at in range(2000))})")
        database.executemany("insert into wide (c0) values (?)", [[1]] * 20_001)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="over the limit of 2,000,000 rows, 2,000 columns or 40,000,000 cells"):
            read_tables(path)


def test_a_python_bot_cannot_fill_the_log(tmp_path):
    (tmp_path / "hoard.py").write_text("def reply(turn):\n    turn.memory['all'] = 'x' * 2**20\n    return 'Hi'")
    chat = Chat(TRAVEL, make_system("python", {"function": "hoard:reply"}, {}, tmp_path))
    assert "over 1 MB of reply and memory" in chat.say("hello").fault


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --dialogues 1000000000000", "from 1 to 100,000,000"),
        ("simulate --error-rate nan", "Write 15% as 0.15"),
        ("simulate --processes 5000", "1<=x<=61"),
        ("simulate --seed -1", "x>=0"),
        ("simulate --policy gpsarsa --set max_points=1000000", "less than or equal to 5000"),
        ("simulate --policy gpsarsa --set sigma_k=1e-300", "sigma_k cannot be"),
        (f"simulate --policy q --set alpha={'[' * 5000}", "alpha cannot be"),
        (f"simulate --task staged --stages {'connection,' * 51}", "the limit is 50"),
        ("train --out missing/policy.npz", "a folder that exists"),
    ],
    ids=lambda text: text[:40],
)
def test_absurd_arguments(arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Scenario(task="stagged"), "Did you mean 'staged'?"),
        (lambda: Scenario(level="txt"), "Did you mean 'text'?"),
        (lambda: simulate(make_policy("tuned"), Scenario(confusions="sounds"), 1), "Did you mean 'sound'?"),
        (lambda: simulate(make_policy("tuned"), Scenario(), 1, error_rate=15), "Write 15% as 0.15"),
        (lambda: train(make_policy("q"), Scenario(), 0), "from 1 to"),
        (lambda: GPSarsa(5, sigma=float("nan")), "must be above 0"),
        (lambda: GPSarsa(5, max_points=4), "a point for each"),
        (lambda: [q := GPSarsa(1), q.learn([[0, 1]], [0], [1]), q.predict([1])], "shape (2,), as before"),
    ],
)
def test_mistakes_in_python(call, message):
    with pytest.raises(ValueError) as error:
        call()
    assert message in str(error.value)


def test_chat_goes_on_after_a_line_that_is_too_long_or_not_utf_8():
    result = run("chat", "--domain", "travel", input=b"x" * 2001 + b"\nfrom Boston \xff\nbye\n")
    assert "2,000 at most" in result.stderr and "Goodbye" in result.stdout


def test_an_interruption_leaves_no_half_written_file_or_folder(tmp_path, monkeypatch):
    def interrupt_the_third(_descriptor):
        if next(syncs) >= 2:
            raise KeyboardInterrupt

    (tmp_path / "policy.npz").write_bytes(b"old")
    syncs = iter(range(9))
    monkeypatch.setattr(os, "fsync", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        new_domain(ROOT / "examples" / "restaurants.csv", tmp_path / "new")
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "policy.npz", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("policy.npz", b"old")]


@pytest.mark.skipif(os.name != "posix", reason="a terminal's Ctrl-C is a signal to a process group")
def test_ctrl_c_ends_a_simulation_in_several_processes_quietly(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nclass Slow:\n    def decide(self, *_):\n        print(flush=True)\n        time.sleep(100)"
    )
    command = [sys.executable, ROOT / "crowdstage.py", "simulate", "--policy=slow:Slow", "--processes=2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, text=True, **pipes) as process:
        assert process.stdout.read(2) == "\n\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1].strip() == "Aborted!"
