"""Writes that are ready together share a commit, and fail apart."""

import sqlite3

import gevent
import pytest

from analysis import Log
from webchat.loop.commits import LARGEST_GROUP, GroupCommit


@pytest.fixture
def log(tmp_path):
    with Log.for_writing(tmp_path) as log:
        log.execute("create table notes (text)")
        yield log


def write_together(log, texts):
    """What each writer is told. A text in capitals is written, and then fails in the way that it names."""
    commits = GroupCommit(log)

    def write(text):
        log.insert("notes", {"text": text})
        if text == "FULL":
            log.conn.rollback()  # as SQLite may, with no room on the disk
        if text.isupper():
            raise ValueError(text)
        return text

    def writer(text):
        try:
            return commits.run(lambda: write(text))
        except Exception as error:
            return type(error)

    return [done.value for done in gevent.joinall([gevent.spawn(writer, text) for text in texts])]


def stored(folder):
    with Log.for_reading(folder) as log:
        return [text for (text,) in log.execute("select text from notes")]


def test_one_failing_write_loses_none_of_its_group(log, tmp_path):
    log.conn.set_trace_callback((statements := []).append)
    assert write_together(log, ["a", "BAD", "b"]) == ["a", ValueError, "b"]
    assert (stored(tmp_path), statements.count("COMMIT")) == (["a", "b"], 1)


def test_nobody_is_answered_or_can_read_before_the_commit(log, tmp_path):
    seen = []

    def read():
        for _ in range(20):
            seen.append(log.value("select count(*) from notes") - len(stored(tmp_path)))
            gevent.sleep(0)

    reader, texts = gevent.spawn(read), [f"n{number}" for number in range(2 * LARGEST_GROUP + 1)]
    assert write_together(log, texts) == stored(tmp_path) == texts
    reader.get()
    assert set(seen) == {0}


def test_a_group_that_the_disk_refuses_acknowledges_nothing(log, tmp_path):
    assert write_together(log, ["a", "FULL", "b"]) == [sqlite3.OperationalError] * 3
    log.conn.set_authorizer(lambda _, verb, *__: sqlite3.SQLITE_DENY if verb == "COMMIT" else sqlite3.SQLITE_OK)
    assert write_together(log, ["c", "d"]) == [sqlite3.DatabaseError] * 2
    log.conn.set_authorizer(None)
    assert write_together(log, ["a"]) == stored(tmp_path) == ["a"]
