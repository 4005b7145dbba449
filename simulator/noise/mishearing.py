"""The noise, for a bot that takes text: each misheard value is replaced by the channel's top hypothesis."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.pipeline.acts import Hypothesis
from dm.slots import SlotDomain, Span
from simulator.noise.channel import Channel, Heard

LOST = "..."  # a value that the channel turned into silence


def mishear(
    text: str, spans: Sequence[Span], domain: SlotDomain, channel: Channel, rng: Generator
) -> tuple[str, Heard]:
    """The text as it is heard, and the values in it then. A text has no confidences, so each is scored 1."""
    pieces, tops, done = [], [], 0
    for item, start, end, wording in spans:
        if start < done:  # one phrase, such as "tonight", may hold two values
            continue
        value = channel.hear([item], rng).nbest[0].item.value
        tops.append(Hypothesis(item._replace(value=value), 1.0))
        if value != item.value:
            pieces += [text[done:start], wording.format(domain.show(item.slot, value)) if value else LOST]
            done = end
    return "".join([*pieces, text[done:]]), Heard(tops, misheard=len(pieces) // 2)
