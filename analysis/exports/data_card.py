"""A release's data card: what it holds and withholds, and what workers and bots were told."""

import json
import re
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.log import outcomes
from analysis.log.database import Log
from analysis.log.records import PRODUCT_VERSION
from analysis.log.released import RELEASED, VERSION, WITHHELD
from analysis.log.tables import read_rows

# What the worker's page says if a study has no text of its own. A test keeps the two the same.
DEFAULT_CONSENT = (
    "To study and improve dialogue systems, we store your messages, answers and worker ID, their times, what you paste,"
    "\nand how long this tab is hidden. Please type nothing personal. Taking part is voluntary."
)


def data_card(log: Log, rows: Mapping[str, int]) -> str:
    """Write the card in Markdown. `rows` says how many each of the release's tables has."""
    templates = Environment(
        loader=PackageLoader("analysis.exports", "."), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"inline": _inline, "fenced": _fenced}
    dialogues, conditions = outcomes.dialogues(log), log.conditions()
    sketch = log.setting("sketch") or {}
    days = [day[:10] for day in dialogues["started_at"] if day]
    wordings: dict[tuple[str, str], list[str]] = {}  # by kind and text: the batches that showed it
    for batch, files, settings in read_rows(log, "batches", ["name", "files", "settings"]):
        language = json.loads(settings).get("language", "en")
        is_translated = language != "en" or json.loads(files).get("translation")
        consent = DEFAULT_CONSENT + (f'\n(Workers saw its translation into "{language}".)' if is_translated else "")
        for kind, default in {"instructions": "", "consent": consent}.items():
            if (own := json.loads(files).get(kind)) or not (log.is_simulated or log.setting("imported")):
                wordings.setdefault((kind, own or default), []).append(batch)
    card = templates.get_template("data_card.md").render(
        title=log.setting("title") or "Dialogues",
        simulated=log.is_simulated,
        imported=log.setting("imported"),
        version=VERSION,
        product_version=PRODUCT_VERSION,
        days=days,
        dialogues=dialogues,
        counted=dialogues[dialogues["counted"] & ~dialogues["excluded"] & ~dialogues["pilot"]],
        conditions=conditions,
        tables={table: (RELEASED[table], count) for table, count in rows.items()},
        withheld=WITHHELD,
        wordings=wordings,
        prompts={name: prompt for name in conditions if (prompt := log.setting(f"prompt of {name}"))},
        rules=sketch.get("instructions"),
        credit=(log.setting("domain_file") or {}).get("credit"),
    )
    return card + "\n"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"
