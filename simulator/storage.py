"""Tasks and dialogues under way, as the JSON that the log keeps. A change of shape needs a log migration."""

from pydantic import TypeAdapter

from simulator.dialogue import Dialogue
from simulator.tasks import Task

_TASK, _DIALOGUE = TypeAdapter(Task), TypeAdapter(Dialogue)

task_from_json = _TASK.validate_json
dialogue_from_json = _DIALOGUE.validate_json


def to_json(value: Task | Dialogue) -> str:
    return (_TASK.dump_json(value) if isinstance(value, Task) else _DIALOGUE.dump_json(value)).decode()
