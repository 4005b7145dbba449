"""How outside bots behaved."""

from collections.abc import Iterator
from textwrap import shorten

from analysis.findings.values import Json
from analysis.views.numbers import plain
from analysis.views.table import Table
from analysis.views.words.labels import from_logs

LONGEST_QUOTE = 200  # characters


def tables(report: Json) -> Iterator[Table]:
    bots = [(c["name"], c["bot"]) for c in from_logs(report) if c["bot"]]
    yield Table(
        "bots",
        "Latency, tokens and faults",
        "Latency is of a whole turn that got a reply, with its retries and tool rounds. Tokens are as the bot counted "
        "them. A turn is flagged for a time or a duration that its look-ups do not have.",
        [
            *("Condition", "Turns", "Failed", "Flagged", "Median ms", "95th percentile ms"),
            *("Tokens in", "Tokens out", "Tokens a dialogue"),
        ],
        [
            [name, bot["turns"], bot["failed_turns"], bot["flagged_turns"]]
            + [plain(ms, ",.0f") for ms in bot["latency_ms"].values()]
            + [plain(bot[key], ",.0f") for key in ("prompt_tokens", "completion_tokens", "tokens_per_dialogue")]
            for name, bot in bots
        ],
    )
    yield Table(
        "flagged",
        "The first flagged replies",
        "A flag does not change the judge's verdict.",
        ["Condition", "Dialogue", "Turn", "In no look-up", "Reply"],
        [
            [name, turn["dialogue"], turn["turn"], ", ".join(turn["figures"]), shorten(turn["reply"], LONGEST_QUOTE)]
            for name, bot in bots
            for turn in bot["flagged"]
        ],
    )
