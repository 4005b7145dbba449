"""The options that a dialogue has put before the user, and what was stated of each, as its turns record them."""

from collections.abc import Iterator, Sequence

from dm.pipeline.acts import Item
from dm.slots import TASK, Offer
from dm.turn import MAIN, Turn, topic_of

# Besides `offer` and `no_match`, the reading of a free-text reply may have these acts.
UNKNOWN_OFFER = Item("unknown_offer")  # something was offered, and we cannot tell what
UNBACKED = "unbacked_offer"  # something was offered that no look-up returned
OPTION = "option"  # option(number=2): the details that follow are about the second of those that stand
RECOMMEND = "recommend"  # recommend(number=2): it stands, unless the user takes another
ROUGHLY = "roughly"  # in place of `inform`, for a figure that is only near the fact

ANOTHER = Item("inform", "alternative", "next")  # a user's act, which leaves the earlier option open
_RESTART = Item("restart")


def last_presentation(turns: Sequence[Turn], topic: str = MAIN) -> int | None:
    """Find the index of the last turn that changed what stands on a topic, by presenting or withdrawing options."""
    for at in range(len(turns) - 1, -1, -1):
        turn = turns[at]
        for offer in turn.offers:
            if offer.query.get(TASK, MAIN) == topic:
                return at
        if topic_of(turn.acts, "no_match") == topic or any(item == _RESTART for item, _ in turn.nbest):
            return at
        if turn.is_free_text and (has_unbacked(turn, topic) or (topic == MAIN and UNKNOWN_OFFER in turn.acts)):
            return at
    return None


def standing_options(turns: Sequence[Turn], topic: str = MAIN) -> list[Offer]:
    """List the options last presented on a topic, unless they were withdrawn or the user started again."""
    at = last_presentation(turns, topic)
    return [] if at is None else [offer for offer in turns[at].offers if offer.query.get(TASK, MAIN) == topic]


def standing_offer(turns: Sequence[Turn], topic: str = MAIN) -> Offer | None:
    """Find the first of the options that stand."""
    return next(iter(standing_options(turns, topic)), None)


def open_options(turns: Sequence[Turn]) -> list[Offer]:
    """List the options among which the chat leaves the user a choice, or none if it leaves no choice.

    They are those that stand, and any that the user only passed by to see another.
    """
    at, options = last_presentation(turns), standing_options(turns)
    if at is not None and options and ANOTHER in turns[at].parse:
        passed = open_options(turns[:at]) or standing_options(turns[:at])
        options = [one for one in passed if not any(is_same(one, other) for other in options)] + options
    return options if at is not None and (len(options) > 1 or has_unbacked(turns[at])) else []


def has_unbacked(turn: Turn, topic: str = MAIN) -> bool:
    """Say whether a reply presented something that no look-up returned."""
    return topic_of(turn.acts, UNBACKED) == topic


def recommended(turn: Turn) -> int | None:
    """Find the index of the option that a reply put above the others."""
    return next((int(item.value) - 1 for item in turn.acts if item.act == RECOMMEND), None)


def statements(turn: Turn) -> Iterator[tuple[int, Item]]:
    """Give each detail that a turn stated, with its option's index among those that then stood."""
    index = 0
    for item in turn.acts:
        if item.act == OPTION:
            index = int(item.value) - 1
        elif item.act in ("inform", ROUGHLY):
            yield index, item


def is_same(one: Offer, other: Offer) -> bool:
    """Say whether two offers are of the same thing, whichever queries found it."""
    return one is other or (one.facts == other.facts and one.record == other.record)
