"""Outside bots. One replaces the whole of our system: it takes text, and gives text and the look-ups that it made."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dm.bots.base import Bot
from dm.errors import InputError
from dm.files.settings import validated

# Each is imported only when it is asked for, since `requests` is slow to import.
BOTS = {"openai": "dm.bots.openai:OpenAiBot", "rasa": "dm.bots.rasa:RasaBot", "python": "dm.bots.python:PythonBot"}


def make_bot(kind: str, where: Mapping[str, str], settings: Mapping[str, Any], folder: Path = Path()) -> Bot:
    """`where` has those of url, model, prompt and function that were given. Nothing is called, and no key is read."""
    bot: type[Bot] = resolve_name(BOTS[kind])
    if missing := [key for key in bot.NEEDS if key not in where]:
        raise InputError(f"{kind} needs {missing[0]}. Give one, such as {bot.NEEDS[missing[0]]}.")
    if strange := [key for key in where if key not in (*bot.NEEDS, *bot.TAKES)]:
        raise InputError(f"{kind} takes no {strange[0]}. Remove it.")
    return bot(validated(bot.SETTINGS, settings, f"the settings of {kind}"), folder, **where)
