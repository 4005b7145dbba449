"""The kinds of system, by the names that a condition's `policy` takes."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dm.system import System

# A line here registers a kind. Each is imported only when it is asked for.
SYSTEMS = {
    "openai": "dm.bots.openai:OpenAiBot",
    "rasa": "dm.bots.rasa:RasaBot",
    "python": "dm.bots.python:PythonBot",
}
_PIPELINE = "dm.pipeline.system:Pipeline"  # any other name is one of its policies


def make_system(name: str, where: Mapping[str, str], settings: Mapping[str, Any], folder: Path = Path()) -> System:
    """Make a system under test: an outside bot, or our pipeline with a policy.

    Args:
        name: A kind of bot, such as "openai", or anything that `make_policy` takes.
        where: Those of `url`, `model`, `prompt` and `function` that the system needs.
        settings: The bot's or the policy's settings.
        folder: Where the files that it names are.

    Returns:
        The system, ready for `simulator.Chat`.

    Example:
        bot = dm.make_system("python", {"function": "examples/bot:reply"}, {"timeout": 5})
    """
    kind: type[System] = resolve_name(SYSTEMS.get(name, _PIPELINE))
    return kind.configured(name, where, settings, folder)
