"""Reading a free-text reply in a slot domain: which offer it made, and which details it stated."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from dm.contradictions import contradictions, support
from dm.pipeline.acts import Item
from dm.slots import TASK
from dm.turn import MAIN, UNKNOWN_OFFER, Turn, standing_offer

if TYPE_CHECKING:
    from dm.slot_domain import SlotDomain


def read_reply(domain: "SlotDomain", turn: Turn, earlier: Sequence[Turn], now: datetime) -> None:
    """Fill in the turn's `acts`, `offers` and `flags`, from its reply and its look-ups."""
    _read_offers(turn)
    results = [call.result for call in turn.calls if call.result.get("found")]
    if offer := standing_offer([*earlier, turn]):
        stated = domain.details_in(turn.reply, offer, [item.slot for item in turn.parse if item.act == "request"])
        details = [Item("inform", slot, value) for slot, value in stated.items() if slot in domain.ontology.requestable]
        turn.acts = [*turn.acts, *details]
        results.append(domain.result(offer))
    turn.flags = contradictions(turn.reply, results, [one.heard or "" for one in (*earlier, turn)], now)


def _read_offers(turn: Turn) -> None:
    """Take the attached offer; or else, for each topic, the look-up that the reply quotes most, or the last."""
    attached = [call for call in turn.calls if call.attached]
    searches = [call for call in attached or turn.calls if "error" not in call.result]
    ranked = sorted(searches, key=lambda call: (bool(call.offer), support(turn.reply, call.result)))
    by_topic = {(call.query or {}).get(TASK, MAIN): call for call in ranked}
    turn.offers = [call.offer for call in by_topic.values() if call.offer]
    if shown := by_topic.get(MAIN) or next(reversed(by_topic.values()), None):
        act = "offer" if shown.offer else "no_match"
        turn.acts = [Item(act, *pair) for pair in (shown.query or {}).items()] or [Item(act)]
    else:
        turn.acts = [UNKNOWN_OFFER] if attached else []
