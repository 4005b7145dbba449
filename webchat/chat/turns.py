"""A turn as a row of the log."""

from typing import NamedTuple

from analysis.log.database import Row, timestamp
from dm.pipeline.acts import written
from dm.pipeline.state import State
from simulator.dialogue.loop import Dialogue
from simulator.dialogue.storage import to_json
from simulator.dialogue.typed import BotTrace, Exchange


class Answered(NamedTuple):
    """A turn that is not in the log yet."""

    columns: Row  # of `turns`
    state: str  # of the dialogue, after it
    ends_the_stage: bool


def answered(dialogue: Dialogue, exchange: Exchange) -> Answered:
    return Answered(_columns(exchange, dialogue.system), to_json(dialogue), dialogue.is_out_of_turns)


def _columns(exchange: Exchange, system: State) -> Row:
    offered = system.offer_in_hand if any(item.act == "offer" for item in exchange.acts) else None
    return {
        "parse": written(exchange.parse),
        "nbest": to_json([[str(item), score] for item, score in exchange.nbest]),
        "concepts": len(exchange.parse),
        "misheard": exchange.misheard,
        "belief": to_json(system.belief.slots),
        "q_values": to_json(exchange.values) if exchange.values else None,
        "act": written(exchange.acts),
        "reply": exchange.reply,
        "offer": to_json(vars(offered)) if offered else None,
        "fault": exchange.fault,
        "understand_ms": exchange.understand_ms,
        "respond_ms": exchange.respond_ms,
        "at": timestamp(),
    } | (_of_a_bot(exchange.bot) if exchange.bot else {})


def _of_a_bot(trace: BotTrace) -> Row:
    return {
        "heard": trace.heard,
        "look_ups": to_json([vars(call) for call in trace.calls]),
        "flags": to_json(trace.flags),
        "prompt_tokens": trace.prompt_tokens,
        "completion_tokens": trace.completion_tokens,
    }
