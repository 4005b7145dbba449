"""How outside bots behaved: their speed, their tokens, their failures, and the figures that they made up."""

import json

import pandas as pd

from analysis.findings.values import Json, ratio
from analysis.results.model import CHOSEN, KEYS_FOR_A_LOG, Results
from analysis.results.privacy import without_id

EXAMPLES = 5  # of flagged replies, for each bot

_COLUMNS = ["dialogue", "number", "respond_ms", "prompt_tokens", "completion_tokens", "fault", "flags", "reply"]
_TURNS = f"select {', '.join(_COLUMNS)} from turns where dialogue in {CHOSEN} order by 1, 2"


def conduct(results: Results, dialogues: pd.DataFrame) -> Json:
    """Latency is of the turns that got a reply. A bot that counts no tokens has null for them."""
    turns = pd.DataFrame(results.rows(_TURNS, dialogues), columns=_COLUMNS)
    answered = turns[turns["fault"].isna()]
    flagged = answered[answered["flags"] != "[]"]
    latency = {"median": 0.5, "p95": 0.95}
    tokens = {
        kind: int(turns[kind].sum()) if turns[kind].notna().any() else None
        for kind in ("prompt_tokens", "completion_tokens")
    }
    total = sum(filter(None, tokens.values()))
    return {
        "turns": len(turns),
        "failed_turns": len(turns) - len(answered),
        "latency_ms": {
            name: float(answered["respond_ms"].quantile(share)) if len(answered) else None
            for name, share in latency.items()
        },
        **tokens,
        "tokens_per_dialogue": ratio(total, len(dialogues)) if total else None,
        "flagged_turns": len(flagged),
        "flagged": [
            {
                "dialogue": turn["dialogue"] % KEYS_FOR_A_LOG,
                "turn": turn["number"],
                "figures": json.loads(turn["flags"]),
                "reply": without_id(turn["reply"], dialogues["worker_id"][turn["dialogue"]]),
            }
            for turn in flagged.head(EXAMPLES).to_dict("records")
        ],
    }
