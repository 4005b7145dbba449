"""How outside bots behaved: their speed, their tokens, their failures, and the figures that they made up."""

import json

import pandas as pd

from analysis.findings.values import Finding, Maybe, ratio
from analysis.log import evidence
from analysis.results.model import KEYS_FOR_A_LOG, Results

EXAMPLES = 5  # of flagged replies, for each bot


class Latency(Finding):
    """How long the turns that got a reply took, in milliseconds."""

    median: Maybe
    p95: Maybe


class FlaggedReply(Finding):
    """A reply with `figures` that are in no look-up."""

    dialogue: int
    turn: int
    figures: list[str]
    reply: str


class BotUsage(Finding):
    """An outside bot's turns, latency and tokens. One that counts no tokens has null for them."""

    turns: int
    failed_turns: int
    latency_ms: Latency
    prompt_tokens: int | None
    completion_tokens: int | None
    tokens_per_dialogue: float | None
    flagged_turns: int
    flagged: list[FlaggedReply]


def bot_usage(results: Results, dialogues: pd.DataFrame) -> BotUsage | None:
    """Sum up the turns that these dialogues sent to an outside system, if there were any."""
    turns = results.frame(evidence.forwarded_turns, dialogues)
    if turns.empty:
        return None
    answered = turns[turns["fault"].isna()]
    flagged = answered[answered["flags"].fillna("[]") != "[]"]
    prompt, completion = (
        int(turns[kind].sum()) if turns[kind].notna().any() else None for kind in ("prompt_tokens", "completion_tokens")
    )
    total = (prompt or 0) + (completion or 0)
    return BotUsage(
        turns=len(turns),
        failed_turns=len(turns) - len(answered),
        latency_ms=Latency(median=answered["respond_ms"].median(), p95=float(answered["respond_ms"].quantile(0.95))),
        prompt_tokens=prompt,
        completion_tokens=completion,
        tokens_per_dialogue=ratio(total, len(dialogues)) if total else None,
        flagged_turns=len(flagged),
        flagged=[
            FlaggedReply(
                dialogue=turn["dialogue"] % KEYS_FOR_A_LOG,
                turn=turn["number"],
                figures=json.loads(turn["flags"]),
                reply=turn["reply"],
            )
            for turn in flagged.head(EXAMPLES).to_dict("records")
        ],
    )
