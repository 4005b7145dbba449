"""A domain's SLU on its own, for `parse`: a line of JSON in, JSON out."""

import json
from typing import Any

from dm.errors import InputError
from dm.pipeline.acts import read_items
from dm.slot_domain import SlotDomain

MAX_TEXT = 20_000


def parse_line(domain: SlotDomain, line: bytes) -> dict[str, Any]:
    """Parse one turn, as `crowdstage parse` does.

    Args:
        domain: Transit, travel, or a table's.
        line: JSON with the turn's `text`, and perhaps the `system`'s last acts.

    Returns:
        The `items`, each with its `act`, `slot`, `value` and `span`, and a place's `lat` and `lon`.

    Example:
        parse_line(load_domain("travel"), b'{"text": "miami", "system": "request(dest_city)"}')
    """
    try:
        turn = json.loads(line)
    except ValueError as error:
        raise InputError(f'not JSON ({error}). Write {{"text": "..."}} on each line.') from None
    if (
        not isinstance(turn, dict)
        or not isinstance(turn.get("text"), str)
        or not isinstance(turn.get("system") or "", str)
    ):
        raise InputError('expected {"text": "...", "system": "request(to)"}, where "system" may be left out.')
    if len(turn["text"]) > MAX_TEXT:
        raise InputError(f'"text" is over {MAX_TEXT} characters. Give one turn a line.')
    system = read_items(turn.get("system") or "")
    items = [
        {"act": act, "slot": slot or None, "value": value or None, "span": span, "lat": lat, "lon": lon}
        for (act, slot, value), span, point in domain.parse(turn["text"], system)
        for lat, lon in [point or (None, None)]
    ]
    return {"items": items}
