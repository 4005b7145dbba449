"""A log as a dataset in ConvLab-3's unified format (data/unified_datasets/README.md in that project)."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from analysis.exports.records import Records
from analysis.log.database import Row
from analysis.log.records import read_calls
from analysis.log.transcripts import TurnMeaning, meanings_of
from dm.chance import stream
from dm.errors import InputError
from dm.pipeline.acts import Item, read_items
from dm.pipeline.state import GREETING
from dm.slots import Ontology
from simulator.tasks.task import Task, task_from_json

KINDS = ("categorical", "non-categorical", "binary")
DUMMIES, ORDERS = 10, 10

Json = dict[str, Any]


def convlab_files(records: Records, name: str) -> dict[str, bytes]:
    """The dialogues that the report counts, as the files of the folder `name`."""
    if not re.fullmatch(r"\w+", name):
        raise InputError(
            f"ConvLab names a dataset after its folder, and cannot take {name!r}. Use letters, digits and _."
        )
    if records.results.dialogues.empty:
        raise InputError("There are no finished dialogues to export.")
    dataset, counted = _Dataset(records, name), records.results.dialogues
    archive, dummies = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members:
        with members.open("data/dialogues.json", "w", force_zip64=True) as file:  # one at a time, to spare memory
            for at, dialogue in enumerate(map(dataset.dialogue, records.each(counted))):
                file.write((b"," if at else b"[") + msgspec.json.encode(dialogue))
                if at < DUMMIES:
                    dummies.append(dialogue)
            file.write(b"]")
        members.writestr("data/ontology.json", json.dumps(dataset.ontology(), indent=2))
    orders = [{dataset.split: stream(order, "convlab").permutation(len(counted)).tolist()} for order in range(ORDERS)]
    users = "simulated users" if records.results.simulated else "people"
    readme = (
        f"# {name}\n\n{len(counted):,} typed dialogues between a dialogue system and {users}, exported by crowdstage."
        "\n\nUser acts are the SLU's parse, and the state is the tracker's belief after the injected noise. "
        "Nobody has checked either.\n"
    )
    return {
        "data.zip": archive.getvalue(),
        "dummy_data.json": json.dumps(dummies, indent=2).encode(),
        "shuffled_dial_ids.json": json.dumps(orders).encode(),  # for `load_dataset(dial_ids_order=...)`
        "preprocess.py": b'def preprocess():\n    """data.zip comes ready made from `crowdstage export`."""\n',
        "README.md": readme.encode(),
    }


class _Dataset:
    """Converts dialogues, and notes the acts that they use for the ontology."""

    def __init__(self, records: Records, name: str) -> None:
        self.records, self.name = records, name
        ontology = next((one.domain.ontology for one in records.results.simulations), Ontology("general", {}))
        self.slots, self.requestable = list(ontology.every_slot), ontology.requestable
        # A table's ontology is named with its slots too. ConvLab joins a domain to an intent or a slot by a hyphen.
        own_name = (records.log.setting("sketch") or {}).get("description", {}).get("name", ontology.name)
        self.domain = "_".join(re.findall(r"\w+", own_name)) or "general"
        self.split = "simulated" if records.results.simulated else "train"
        self.speakers: dict[tuple[str, str, str], set[str]] = defaultdict(set)  # by kind, intent and slot

    def dialogue(self, row: Row) -> Json:
        turns: list[Json] = []
        if row["greeting"]:
            turns.append(self._turn("system", row["greeting"], [GREETING], db_results={}))
        for turn in meanings_of(self.records.log, row["id"]):
            state, found = {self.domain: self._state(turn.belief)}, _results(turn)
            turns += [
                self._turn("user", turn.text, read_items(turn.parse), state=state),
                self._turn(
                    "system", turn.reply, read_items(turn.act), db_results={self.domain: found} if found else {}
                ),
            ]
        for index, line in enumerate(turns):
            line["utt_idx"] = index
        return {
            "dataset": self.name,
            "data_split": self.split,
            "dialogue_id": f"{self.name}-{self.split}-{row['id']}",
            "original_id": str(row["id"]),
            "domains": [self.domain],
            "goal": self._goal(task_from_json(row["spec"])),
            "turns": turns,
            **self.records.described(row),
        }

    def ontology(self) -> Json:
        slots = dict.fromkeys([*self.slots, *self.requestable, *(slot for *_, slot in self.speakers if slot)])
        described = {
            slot: {"description": slot.replace("_", " "), "is_categorical": False, "possible_values": []}
            for slot in slots
        }
        acts: dict[str, list[str]] = {kind: [] for kind in KINDS}
        for (kind, intent, slot), speakers in sorted(self.speakers.items()):
            allowed = {speaker: speaker in speakers for speaker in ("user", "system")}
            acts[kind].append(repr(allowed | {"intent": intent, "domain": self.domain, "slot": slot}))
        return {
            "domains": {self.domain: {"description": self.records.results.title, "slots": described}},
            "intents": {intent: {"description": intent.replace("_", " ")} for _, intent, _ in sorted(self.speakers)},
            "state": {self.domain: dict.fromkeys(self.slots, "")},
            "dialogue_acts": acts,
        }

    def _turn(self, speaker: str, text: str, items: Iterable[Item], **more: Json) -> Json:
        acts: dict[str, list[Json]] = {kind: [] for kind in KINDS}
        for intent, slot, value in items:
            kind = "non-categorical" if value else "binary"
            act: Json = {"intent": intent, "domain": self.domain, "slot": slot}
            if value:
                act["value"] = value
                if span := _span(value, text):
                    act["start"], act["end"] = span
            acts[kind].append(act)
            self.speakers[kind, intent, slot].add(speaker)
        return {"speaker": speaker, "utterance": text, "dialogue_acts": acts, **more}

    def _state(self, belief: str) -> dict[str, str]:
        """Each slot's likeliest value, or ""."""
        state = dict.fromkeys(self.slots, "")
        for slot, values in msgspec.json.decode(belief).items():
            if values and slot in state:
                state[slot] = max(values, key=values.get)
        return state

    def _goal(self, task: Task) -> Json:
        """A slot that has another value in a later stage gets both, with a bar between them."""
        values: dict[str, dict[str, None]] = defaultdict(dict)
        sentences = []
        for stage in task.stages:
            for slot, value in stage.goal.items():
                values[slot][value] = None
            facts = ", ".join(f"{slot} = {value}" for slot, value in stage.goal.items())
            asked = f"Ask for {' and '.join(stage.ask)}." if stage.ask else stage.scenario
            sentences.append(f"Find {facts}." if facts else asked)
        return {
            "description": " ".join(sentences),
            "inform": {self.domain: {slot: "|".join(own) for slot, own in values.items()}},
            "request": {self.domain: {slot: "" for stage in task.stages for slot in stage.ask}},
        }


def _results(turn: TurnMeaning) -> list[Json]:
    """What the system found in a turn: its offer, or else what a tool domain's calls gave."""
    if turn.offer:
        offer = msgspec.json.decode(turn.offer)
        return [offer["query"] | offer["facts"]]
    calls = [call for call in read_calls(turn.look_ups or "[]") if call.query is None and not call.error]
    return [call.result if isinstance(call.result, dict) else {call.tool: call.result} for call in calls]


def _span(value: str, text: str) -> tuple[int, int] | None:
    """Where the value first stands as words of its own."""
    end = 0
    while (start := text.find(value, end)) >= 0:
        end = start + len(value)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            return start, end
    return None
