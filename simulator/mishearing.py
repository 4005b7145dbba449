"""The noise, for a bot that takes text: each misheard value is replaced by the channel's top hypothesis."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.domain import Service, Span
from simulator.noise import Channel


def mishear(text: str, spans: Sequence[Span], service: Service, channel: Channel, rng: Generator) -> tuple[str, int]:
    """The text as it is heard, and how many of its values are wrong or lost there."""
    pieces, done, misheard = [], 0, 0
    for item, start, end, wording in spans:
        top = channel.hear([item], rng).nbest[0].item
        if start >= done and top.value != item.value:  # one phrase, such as "tonight", may hold two values
            heard = wording.format(service.show(item.slot, top.value)) if top.value else "..."
            pieces += [text[done:start], heard]
            done, misheard = end, misheard + 1
    return "".join([*pieces, text[done:]]), misheard
