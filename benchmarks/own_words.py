"""Scripted workers type each card in varied words, with no noise: python -m benchmarks.own_words [PHRASINGS.toml]

They say each fact once and never correct the system, so every misunderstanding is a failed stage.
"""

import re
import sys
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from numpy.random import Generator

from dm import load_city, make_policy, written
from dm.chance import pick, stream
from dm.words import ordinal
from simulator import Chat
from simulator.dialogue.loop import end_stage, start
from simulator.metadata.loading import load_metadata
from simulator.tasks.goals import Goals
from simulator.tasks.task import card

PHRASINGS = Path(__file__).with_name("phrasings.toml")
SPELT_OUT = {"Av": "Avenue", "St": "Street", "Blvd": "Boulevard", "Rd": "Road", "E": "East", "W": "West", "&": "and"}

Phrasings = dict[str, list[str]]


def retyped(slot: str, text: str, rng: Generator) -> str:
    """A card's value as someone might copy it."""
    if slot.endswith("time"):
        hurried = [text[:-3], text[:-3].replace(":", ""), text.replace(":", " ")]
        return pick(rng, [text, text.replace(" ", ""), text.upper(), text.replace(":00", ""), *hurried])
    if rng.random() < 0.4:
        text = re.sub(r"\d+(?= (?:St|Av))", lambda number: ordinal(int(number[0])), text)
        return " ".join(SPELT_OUT.get(word, word) for word in text.split())
    return text.lower() if rng.random() < 0.4 else text


def turns_for_trip(facts: dict[str, str], phrasings: Phrasings, rng: Generator) -> list[str]:
    timing = next((slot for slot in facts if slot.endswith("time")), "")
    if rng.random() < 0.3:  # in pieces
        kinds = ["places", *(slot for slot in facts if slot not in ("from", "to"))]
    elif timing:
        kinds = [f"{'all' if 'vehicle' in facts else 'places'}_{timing.removesuffix('_time')}"]
    else:
        kinds = ["places_vehicle" if "vehicle" in facts else "places"]
    return [pick(rng, phrasings[kind]).format(**facts, time=facts.get(timing)) for kind in kinds]


def turns_for_details(details: Sequence[str], facts: dict[str, str], phrasings: Phrasings, rng: Generator) -> list[str]:
    """One question for both details, half of the time if the phrasings have such; or else one for each."""
    both = "_and_".join(sorted(details))
    kinds = [both] if both in phrasings and rng.random() < 0.5 else details
    turns = [pick(rng, phrasings[kind]).format(**{"vehicle": "ride"} | facts) for kind in kinds]
    return [" ".join(turns)] if rng.random() < 0.3 else turns


def measure(phrasings: Phrasings, tasks: int, seed: int) -> dict[int, float]:
    """Success by stage. The turns of each failed stage go to standard error."""
    city, rng = load_city(), stream(seed, "own words")
    harness = Chat(city, make_policy("handcrafted")).harness
    goals = Goals(city, load_metadata(city))
    passed: Counter[int] = Counter()
    for _ in range(tasks):
        dialogue = start(city, goals.staged_task(rng), seed)
        facts: dict[str, str] = {}
        while not dialogue.is_over:
            stage = dialogue.stage
            if stage.ask:
                turns = turns_for_details(stage.ask, facts, phrasings, rng)
            else:
                facts = {
                    fact["slot"]: retyped(fact["slot"], fact["text"], rng)
                    for fact in card(dialogue.task, stage, city, goals.metadata)["facts"]
                }
                turns = turns_for_trip(facts, phrasings, rng)
                if dialogue.outcomes:
                    turns[0] = f"{pick(rng, phrasings['change'])} {turns[0]}"
            parses = [written(harness.take_turn(dialogue, text).parse) for text in turns]
            outcome = end_stage(dialogue, city, "found")
            passed[outcome.stage] += bool(outcome.success)
            if not outcome.success:
                print(
                    *(f"{text}\n    {parse}" for text, parse in zip(turns, parses, strict=True)),
                    sep="\n",
                    file=sys.stderr,
                )
    return {stage: passed[stage] / tasks for stage in (1, 2, 3)}


if __name__ == "__main__":
    source = Path(sys.argv[1]) if sys.argv[1:] else PHRASINGS
    print(measure(tomllib.loads(source.read_text(encoding="utf-8")), tasks=500, seed=1))
