"""How outside bots behaved."""

from collections.abc import Iterator
from textwrap import shorten

from analysis.findings.summary import Findings
from analysis.views.numbers import plain
from analysis.views.section import Section
from analysis.views.table import ReportTable

LONGEST_QUOTE = 200  # characters


def _tables(report: Findings) -> Iterator[ReportTable]:
    bots = [(c.name, c.bot) for c in report.conditions if c.bot]
    yield ReportTable(
        "bots",
        "Latency, tokens and faults",
        "Latency is of a whole turn that got a reply, with its retries and tool rounds. Tokens are as the bot counted "
        "them. A turn is flagged for a time or a duration that its look-ups do not have.",
        [
            *("Condition", "Turns", "Failed", "Flagged", "Median ms", "95th percentile ms"),
            *("Tokens in", "Tokens out", "Tokens a dialogue"),
        ],
        [
            [
                name,
                bot.turns,
                bot.failed_turns,
                bot.flagged_turns,
                *(plain(ms, ",.0f") for ms in (bot.latency_ms.median, bot.latency_ms.p95)),
                *(
                    plain(count, ",.0f")
                    for count in (bot.prompt_tokens, bot.completion_tokens, bot.tokens_per_dialogue)
                ),
            ]
            for name, bot in bots
        ],
        pools_all=True,
    )
    yield ReportTable(
        "flagged",
        "The first flagged replies",
        "A flag does not change the judge's verdict.",
        ["Condition", "Dialogue", "Turn", "In no look-up", "Reply"],
        [
            [name, turn.dialogue, turn.turn, ", ".join(turn.figures), shorten(turn.reply, LONGEST_QUOTE)]
            for name, bot in bots
            for turn in bot.flagged
        ],
        pools_all=True,
    )


SECTION = Section("Outside bots", _tables)
