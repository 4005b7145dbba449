"""Score the judge on labelled dialogues: python -m benchmarks.judge FOLDER [--part dev] [--show]

The folder has dev.jsonl, test.jsonl and attributes.jsonl, whose failures give the right value for something else.
Their tables are in tables/NAME.csv. A line is one dialogue:

    {"id", "domain": "transit" | "travel" | NAME, "now",
     "stages": [{"goal": {slot: value} | "ask": [slot], "turns": [{"text", "calls": [{"tool", "arguments"}], "reply"}],
                 "takes", "answer", "answer_right", "success", "why"}]}

The calls run against the real domain. `takes` is the option that the worker names if asked: the dialogue's N-th call.
"""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from dm import load_domain, new_domain
from dm.bots.base import Bot, BotReply, BotRequest, BotSettings
from dm.options import is_same
from dm.slot_domain import SlotDomain, with_slots
from simulator.dialogue.loop import Harness, end_stage, start
from simulator.dialogue.record import Dialogue, Outcome
from simulator.metadata.schema import Noise
from simulator.noise.mishearing import SlotRecogniser
from simulator.tasks.task import Stage, Task

Json = dict[str, Any]


class ScriptedBot(Bot):
    """Makes the calls and gives the replies of a labelled dialogue."""

    def __init__(self, turns: list[Json]) -> None:
        super().__init__(BotSettings(reports_offers=True, max_reply=20_000), Path())
        self.turns = iter(turns)

    def reply(self, request: BotRequest) -> BotReply:
        turn = next(self.turns)
        for call in turn.get("calls", ()):
            request.call(call["tool"], call["arguments"])
        return BotReply(turn["reply"])


def play(case: Json, domain: SlotDomain) -> Iterator[tuple[Json, Outcome, Dialogue]]:
    """Run a labelled dialogue through the loop, and give each stage's label with its outcome."""
    stages = tuple(Stage("stage", one.get("goal", {}), tuple(one.get("ask", ()))) for one in case["stages"])
    dialogue = start(domain, Task(datetime.fromisoformat(case["now"]), stages), seed=0)
    bot = ScriptedBot([turn for stage in case["stages"] for turn in stage["turns"]])
    harness = Harness(domain, bot, SlotRecogniser(domain, 0, Noise(), "sound"))
    for stage in case["stages"]:
        for turn in stage["turns"]:
            harness.take_turn(dialogue, turn["text"])
        yield stage, end_stage(dialogue, domain, "found", stage.get("answer"), _option(stage, dialogue)), dialogue


def _option(stage: Json, dialogue: Dialogue) -> int | None:
    """Answer the question of which option stands, as the label says that the worker would."""
    if (takes := stage.get("takes")) is None:
        return None
    wanted = [None, *(call.offer for turn in dialogue.turns for call in turn.calls)][takes]
    return next((at for at, one in enumerate(dialogue.options, start=1) if wanted and is_same(one, wanted)), 0)


@cache
def domain_of(folder: Path, name: str) -> SlotDomain:
    """Load a shipped domain, or draft one from its table as `domain new` does."""
    if name in ("transit", "travel"):
        return with_slots(load_domain(name), "This benchmark", "Name a table.")
    with TemporaryDirectory() as scratch:
        return new_domain(folder / "tables" / f"{name}.csv", Path(scratch) / name)


def score(folder: Path, part: str, show: bool = False) -> Counter[str]:
    """Count the verdicts on one part of a set, by how they compare with the labels."""
    counts: Counter[str] = Counter()
    for line in (folder / f"{part}.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        for label, outcome, dialogue in play(case, domain_of(folder, case["domain"])):
            is_right, answer = outcome.success == label["success"], label.get("answer_right")
            counts.update(stages=1, right=int(is_right), unsure=int(outcome.success is None))
            counts.update(
                failures=int(not label["success"]), false_successes=int(bool(outcome.success) and not is_right)
            )
            counts.update(
                answers=int(answer is not None),
                answers_right=int(answer is not None and outcome.answer_right == answer),
            )
            if show and not (is_right and answer in (None, outcome.answer_right)):
                _show(case["id"], label, outcome, dialogue)
    return counts


def _show(name: str, label: Json, outcome: Outcome, dialogue: Dialogue) -> None:
    click.echo(f"\n{name}, stage {outcome.stage}: { ({key: label[key] for key in label if key != 'turns'}) }")
    for turn in dialogue.turns:
        found = [call.result.get("match") or call.result.get("summary") or call.error for call in turn.calls]
        click.echo(f"  > {turn.text}\n    {found or ''} {turn.reply!r}\n    {' '.join(map(str, turn.acts))}")
    click.echo(f"  {outcome.scores}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(["dev", "test", "attributes"]), default="dev", show_default=True)
@click.option("--show", is_flag=True, help="Print each stage that is judged wrongly. Not for the test half.")
def main(folder: Path, part: str, show: bool) -> None:
    if show and part == "test":
        raise click.UsageError("The test half is only scored, so that nobody tunes on it. Use --part dev.")
    counts = score(folder, part, show)
    for label, part, whole in (
        ("Right, counting unsure as wrong", "right", "stages"),
        ("Unsure", "unsure", "stages"),
        ("False successes, of all stages", "false_successes", "stages"),
        ("False successes, of true failures", "false_successes", "failures"),
        ("Typed answers marked rightly", "answers_right", "answers"),
    ):
        click.echo(f"{label}: {counts[part]} of {counts[whole]} ({counts[part] / (counts[whole] or 1):.1%})")


if __name__ == "__main__":
    main()
