"""Numbers that count nothing: the "one" of "one moment", and the "second" of "the second bathroom"."""

from dm.replies.cues import cue
from dm.replies.passage import Passage, Stretch
from dm.words import Token, tokenize

_LONGEST_SUFFIX = 3  # "th", and whatever shows that the word ends there


def figures_of_speech(passage: Passage) -> list[Stretch]:
    """Find the phrases in which a number stands for no amount."""
    return [Stretch(*match.span()) for match in cue("figure_of_speech").finditer(passage.lowered)]


def ordinal_at(passage: Passage, number: Stretch) -> Stretch | None:
    """Give the whole of the ordinal that a number begins, if it is one: "36th", or "twenty-first"."""
    match tokenize(passage.text[number.start : number.end + _LONGEST_SUFFIX]):
        case [Token(word, _, end), *_] if word[0].isdigit() and word[-1].isalpha():
            return number._replace(end=number.start + end)
    return None
