"""The benchmark's phrasings stay unseen: its figure means nothing if the SLU was improved on them."""

import ast
import tomllib
from pathlib import Path

from conftest import ROOT

from dm.words import sentence, tokenize


def words_of(text):
    """Case and punctuation do not make a phrasing new."""
    return sentence(token for token in tokenize(text) if token.word != ",")


def phrasings_in(path):
    return {words_of(text) for kind in tomllib.loads(path.read_text(encoding="utf-8")).values() for text in kind}


def strings_in(path):
    nodes = ast.walk(ast.parse(path.read_bytes()))
    return {words_of(node.value) for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_no_held_out_phrasing_is_in_the_tests():
    tests = Path(__file__).parent
    seen = phrasings_in(tests / "phrasings.toml").union(*map(strings_in, tests.glob("test_*.py")))
    held_out = phrasings_in(ROOT / "benchmarks" / "phrasings.toml")
    assert len(held_out) > 250
    assert not held_out & seen
