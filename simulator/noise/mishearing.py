"""The noise for a system that takes text: each misheard value is replaced by the channel's top hypothesis."""

from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.state import GREETING
from dm.slot_domain import SlotDomain
from dm.system import Context
from dm.turn import Turn
from simulator.noise.channel import Channel

LOST = "..."  # a value that the channel turned into silence
ANSWERED = Item("reqmore")  # for the SLU, in place of a reply whose acts are unknown


class SlotRecogniser(Channel):
    """The `Recogniser` of a slot domain. The same channel strikes the same values, in acts or in text."""

    domain: SlotDomain

    def mishear(self, turn: Turn, context: Context) -> str:
        """Give the text as it is heard. A text has no confidences, so each value in the N-best list is scored 1."""
        replies = [earlier.acts or [ANSWERED] for earlier in context.earlier if not earlier.fault]
        text, system = turn.text, replies[-1] if replies else [GREETING]
        turn.parse, spans = self.domain.understand_with_spans(text, system, context.now)
        pieces, tops, done = [], [], 0
        for item, start, end, wording in spans:
            if start < done:  # one phrase, such as "tonight", may hold two values
                continue
            value = self.hear([item], context.rng).nbest[0].item.value
            tops.append(Hypothesis(item._replace(value=value), 1.0))
            if value != item.value:
                pieces += [text[done:start], wording.format(self.domain.show(item.slot, value)) if value else LOST]
                done = end
        turn.nbest, turn.misheard = tops, len(pieces) // 2
        return "".join([*pieces, text[done:]])
