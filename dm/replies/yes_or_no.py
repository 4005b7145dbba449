"""What a passage claims of a detail that is yes or no."""

import re
from collections.abc import Iterator
from itertools import islice

from dm.replies import texts
from dm.replies.claims import Claim, Context, Statement
from dm.replies.cues import has
from dm.replies.passage import Stretch

_TOPIC = re.compile(r"\W*((as (for|to)|regarding|for|on|about|in terms of|when it comes to)( an?)?)?\W*(the )?")


def claims_of_yes_or_no(context: Context, slot: str) -> Iterator[Claim]:
    """Find the answers beside a slot's name; or, if it was asked about and is not named, the first bare one."""
    named = [(name, _answer_at(context, name)) for name in context.names[slot]]
    yield from (Claim(name, Statement(answer)) for name, answer in named if answer)
    unnamed = [one for one in context.asked if context.details[one].type == "yes/no" and not context.names[one]]
    if slot in unnamed and (len(unnamed) == 1 or has("all_options", context.passage.lowered)):
        answers = ((part, _answer_in(context, part)) for part in _parts_about_nothing_else(context, slot))
        yield from islice((Claim(part, Statement(answer)) for part, answer in answers if answer), 1)


def _answer_at(context: Context, name: Stretch) -> str | None:
    """Read the yes or no that goes with a slot's name. To say "with parking" is to say yes."""
    passage = context.passage
    clause = passage.clause(name)
    before = passage.before(name).rpartition(": ")[2]
    after = passage.after(name)
    rest = re.split(r"[.!\n;]|\b(?:and|but)\b", passage.lowered[clause.end + 1 :].lstrip())[0]
    is_a_topic = _TOPIC.fullmatch(before) and not after.strip()
    if is_a_topic and passage.text[clause.end : clause.end + 1] in set("?,\u2014 ("):  # "Parking? None."
        if has("ignorance", rest):
            return None
        if answer := texts.yes_or_no(rest):
            return answer
    if context.is_doubted(name) or has("maybe", before + after):
        return None
    if passage.lowered.endswith("with", 0, clause.start):  # "it doesn't come with parking"
        before = passage.before(Stretch(clause.start - 4, clause.start)) + before
    after = re.split(r"\b(?:if|when|unless|for|that|which)\b", after)[0]
    is_lacking = (
        after.startswith("-free")
        or (passage.lowered.endswith(" plus ", 0, name.start) and not after.strip())
        or texts.yes_or_no(f"{before}{passage.words(name)}{after}") == "no"
    )
    return "no" if is_lacking else "yes"


def _answer_in(context: Context, part: Stretch) -> str | None:
    words = re.sub(r"^\W*(sure|of course|certainly|absolutely)( thing)?!", "", context.passage.words(part))
    is_a_courtesy = re.search(r"\b(let me know|anything else|you're welcome|happy to|i can)\b", words)
    return texts.opening_yes_or_no(words) or (None if is_a_courtesy else texts.yes_or_no(words))


def _parts_about_nothing_else(context: Context, slot: str) -> Iterator[Stretch]:
    """Give each sentence's opening, up to the first clause about another slot, and its end after the last."""
    passage = context.passage
    others = [Stretch(start, end) for _, start, end in passage.values] + context.taken
    others += [name for other in context.asked if other != slot for name in context.names[other]]
    for sentence in passage.sentences():
        clauses = [passage.clause(where) for where in others if sentence.holds(where)]
        if clauses:
            yield sentence._replace(end=min(clauses).start)
            yield sentence._replace(start=max(clauses).end)
        elif not passage.words(sentence).endswith("?"):
            yield sentence
