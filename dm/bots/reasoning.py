"""Removing a model's private reasoning from its text, where its server has left that in."""

import re

_TAGS = "think|thinking|thought|reasoning"
_BLOCK = re.compile(rf"<({_TAGS})>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z)", re.DOTALL | re.IGNORECASE)
_CLOSING = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """Remove `<think>` blocks. One may lack its opening tag, which some chat templates put in the prompt."""
    return _CLOSING.split(_BLOCK.sub("", text))[-1].strip()
