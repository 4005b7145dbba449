"""How long the SLU and the NLG take: python -m benchmarks.language TURNS.jsonl...

Each line of a file has a "text" and perhaps a "system", as for `crowdstage parse`. Every turn is timed once, in CPU
time, so no cache has seen it before.
"""

import gc
import json
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from time import thread_time

from benchmarks.speed import show
from dm import Item, load_city
from dm.chance import pick, stream
from dm.pipeline.acts import read_items

NOW = datetime(2026, 10, 20, 9)
LONGEST_MESSAGE = 500  # characters, in a chat
LENGTHS = (2_000, 8_000, 32_000)
REPEATED = (
    "from foo ",
    "at 5 ",
    "5 av and ",
    "what station ",
    "no , ",
    "all ",
    "1 ",
    "x",
    "to the zoo or ",
    ">1",
    "1/",
)
QUESTIONS = ((), (Item("disambiguate", "to", "Broadway"),), (Item("request", "departure_time"),))


def milliseconds(text: str, system: Sequence[Item] = ()) -> float:
    slu, started = load_city().slu, thread_time()
    slu.understand(text, system, NOW)
    return 1000 * (thread_time() - started)


def awkward(size: int) -> Iterator[str]:
    """Repetitions; then corners and strange words that never repeat."""
    rng = stream(size, "awkward")
    yield from ((text * size)[:size] for text in REPEATED)
    yield "/".join(str(pick(rng, range(1, 200))) for _ in range(size))[:size]
    for length in (3, 5, 8):
        words = ("".join(pick(rng, ascii_lowercase) for _ in range(length)) for _ in range(size))
        yield " to ".join(words)[:size]


if __name__ == "__main__":
    city, rng = load_city(), stream(1, "language")
    city.warm_up()
    gc.freeze()  # as the server does
    turns = [json.loads(line) for name in sys.argv[1:] for line in Path(name).read_bytes().splitlines()]
    asked = [read_items(turn.get("system") or "") for turn in turns]
    show(
        "understand",
        (partial(city.understand, turn["text"], acts, NOW) for turn, acts in zip(turns, asked, strict=True)),
    )
    names = list(city.card_places)
    offers = filter(None, (city.look_up({"from": pick(rng, names), "to": pick(rng, names)}, NOW) for _ in range(300)))
    offered = [([Item("offer", *pair) for pair in offer.query.items()], offer) for offer in offers]
    show("word an offer", (partial(city.say, *pair, NOW, rng) for pair in offered))
    slowest, text = max((milliseconds(text, system), text) for text in awkward(LONGEST_MESSAGE) for system in QUESTIONS)
    print(f"The slowest awkward message of {LONGEST_MESSAGE} characters: {slowest:.1f} ms, {text[:20]!r}")

    print(f"Microseconds a character, at {LENGTHS} characters:")
    real = " ".join(turn["text"] for turn in turns)
    for texts in zip(*([(real * 100)[:size], *awkward(size)] for size in LENGTHS), strict=True):
        print(*(f"{1000 * milliseconds(text) / len(text):6.1f}" for text in texts), repr(texts[0][:20]))
