"""Tasks and dialogues under way, as the JSON that the log keeps. A change of shape needs a log migration."""

import numpy as np
from msgspec import json

from simulator.dialogue.loop import Dialogue
from simulator.tasks.task import Task

_ENCODER = json.Encoder(enc_hook=np.generic.item)  # a researcher's policy or hook may give numpy's scalars

task_from_json = json.Decoder(Task).decode
dialogue_from_json = json.Decoder(Dialogue).decode


def to_json(value: object) -> str:
    return _ENCODER.encode(value).decode()
