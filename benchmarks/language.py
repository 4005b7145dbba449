"""How long the SLU takes: python benchmarks/language.py TURNS.jsonl...

Each line of a file has a "text" and perhaps a "system", as for `crowdstage parse`. Every turn is timed once, in CPU
time, so no cache has seen it before.
"""

import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from time import thread_time

import numpy as np

from dm import Item, load_city
from dm.acts import read_items

LENGTHS = (2_000, 8_000, 32_000)  # characters
AWKWARD = ("from foo ", "at 5 ", "5 av and ", "what station ", "no , ", "all ", "1 ", "x", "to the zoo or ")


def milliseconds(text: str, system: Sequence[Item] = ()) -> float:
    slu, started = load_city().slu, thread_time()
    slu.understand(text, system)
    return 1000 * (thread_time() - started)


if __name__ == "__main__":
    load_city()
    gc.freeze()  # as the server does
    turns = [json.loads(line) for name in sys.argv[1:] for line in Path(name).read_bytes().splitlines()]
    taken = [milliseconds(turn["text"], read_items(turn.get("system") or "")) for turn in turns]
    median, high, longest = np.percentile(taken, [50, 95, 100])
    print(f"{len(turns)} turns: median {median:.2f} ms, 95th percentile {high:.2f} ms, longest {longest:.1f} ms")
    print(f"Microseconds a character, at {LENGTHS} characters:")
    for text in (" ".join(turn["text"] for turn in turns), *AWKWARD):
        costs = [
            1000 * milliseconds((text * size)[:size] if len(text) < size else text[:size]) / size for size in LENGTHS
        ]
        print(*(f"{cost:6.1f}" for cost in costs), repr(text[:20]))
