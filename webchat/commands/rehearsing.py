"""The command that has simulated users do a study."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from textwrap import shorten
from time import sleep
from typing import Any

import click

import webchat
from analysis.commands.options import FOLDER
from analysis.progress import showing_progress
from analysis.views.text import printable
from dm.errors import command_line
from simulator.commands import users_option
from webchat.commands.browser import browser_option, is_at_a_screen, opened_in_browser
from webchat.commands.common import note

MOST_SHOWN = 15
USUAL_MISSES = 0.02  # of the messages of our own typist, some of whose phrasings are clumsy


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--user", default="", metavar="NAME", help="One of the study's [[simulated_users]], or rules or script.")
@click.option("--workers", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--tasks", type=click.IntRange(min=1), default=3, show_default=True, help="How many each does.")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="For the workers' behaviour.")
@click.option("--at-once", type=int, metavar="N", help="The most dialogues at a time.  [default: 8 for a model]")
@click.option("--max-tokens", type=click.IntRange(min=1), help="Stop once the run has cost this many, with the bots'.")
@click.option("--restart", is_flag=True, help="Discard this user's unfinished run, which would otherwise go on.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, with every turn that the SLU missed.")
@click.option("--watch", is_flag=True, help="Show the run in the monitor, slowly enough to follow.")
@browser_option
@users_option
@showing_progress()
def rehearse(folder: Path, as_json: bool, watch: bool, browser: bool, **options: Any) -> None:
    """Have simulated workers do a study, to see its report before paying anyone.

    \b
    crowdstage rehearse my-study --workers 20 --watch
    crowdstage rehearse my-study --user gpt --workers 20 --max-tokens 500000
    """
    if not watch:
        return _rehearse(folder, as_json, **options)
    with webchat.watching(folder) as monitor, ExitStack() as until_stopped:
        note(f"Watch: {monitor.link}")
        if browser and is_at_a_screen():
            until_stopped.enter_context(opened_in_browser(monitor.link, folder))
        _rehearse(folder, as_json, live_copy=monitor.live_copy, **options)
        note("The monitor stays open until you press Ctrl-C.")
        with suppress(KeyboardInterrupt):
            while True:
                sleep(60)


def _rehearse(folder: Path, as_json: bool, **options: Any) -> None:
    summary = webchat.rehearse(folder, announce=note, **options)
    if as_json:
        lists = {
            key: [one._asdict() for one in getattr(summary, key)] for key in ("spoiled", "slu_misses", "failed_turns")
        }
        click.echo(json.dumps(summary._asdict() | lists | {"tokens": summary.tokens._asdict()}, indent=2))
    else:
        click.echo("\n".join([*_counts(summary), *_misses(summary)]))
    if summary.stopped:
        left = summary.planned - summary.finished - len(summary.spoiled)
        note(f"{summary.stopped} For the other {left:,} dialogue(s), run this again with a higher --max-tokens.")
    if not summary.is_stored:
        note(f"No dialogue was finished, so the earlier run of {summary.user} is kept.")
    elif summary.finished:
        which = ["--user", summary.user] if options["user"] else ["--rehearsal"]
        note(f"Next: {command_line('report', folder, *which)}")


def _counts(summary: "webchat.RunSummary") -> Iterator[str]:
    spoilt = f", and the simulated user spoiled {len(summary.spoiled):,}" if summary.spoiled else ""
    yield f"{summary.finished:,} of {summary.planned:,} dialogues finished{spoilt}."
    for kind, count in Counter(spoiled.spoiled_by for spoiled in summary.spoiled).most_common():
        first = next(spoiled for spoiled in summary.spoiled if spoiled.spoiled_by == kind)
        yield f"  {count:,} by the user's {kind}, as in dialogue {first.dialogue}: {first.reason}"
    for condition, turns, fault in summary.failed_turns:
        yield f"The system of {condition!r} failed in {turns:,} turn(s), as here: {printable(fault)}"
    if failed := summary.failed_surveys:
        yield f"{len(failed):,} survey(s) were left blank, since the user failed: {failed[0]}"
    if any(tokens := summary.tokens):
        yield f"Tokens: {tokens.prompt:,} in and {tokens.completion:,} out for the user, and {tokens.bots:,} for bots."


def _misses(summary: "webchat.RunSummary") -> Iterator[str]:
    counts = Counter((miss.text, miss.problem) for miss in summary.slu_misses)
    if not counts:
        return
    missed, is_typist = len(summary.slu_misses), summary.user == "rules"
    opening = f"Our language understanding (SLU) missed something in {missed:,} of {summary.messages:,} messages"
    if is_typist and missed < USUAL_MISSES * summary.messages:
        yield f"{opening}, which is normal."
        return
    yield f"{opening}{', apart from deliberate typos' if is_typist else ''}."
    yield "Add synonyms or templates for any of these that people might type:"
    for (text, problem), count in counts.most_common(MOST_SHOWN):
        yield f"  {shorten(text, 200)!r}: {problem}" + (f" ({count} times)" if count > 1 else "")
    if len(counts) > MOST_SHOWN:
        yield f"  and {len(counts) - MOST_SHOWN:,} more, which --json prints, and the run's log keeps as `slu_misses`."
