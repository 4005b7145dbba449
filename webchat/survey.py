"""The short survey after each task."""

from typing import Any

from webchat.protocol import Refusal

COMMENT = "comment"
_AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
QUESTIONS: list[dict[str, Any]] = [
    {"name": "understood", "label": "The assistant understood me well.", "choices": _AGREEMENT},
    {"name": "clear", "label": "Its replies were clear.", "choices": _AGREEMENT},
    {"name": "use_again", "label": "I would use it in real life.", "choices": _AGREEMENT},
]


def check(answers: dict[str, str]) -> None:
    """Any question may be left out, since nobody is kept from their code by a survey."""
    choices = {question["name"]: question["choices"] for question in QUESTIONS}
    for name, answer in answers.items():
        if name != COMMENT and answer not in choices.get(name, []):
            raise Refusal("bad_answer", f"Sorry, {answer!r:.60} is not one of the choices for {name!r}.")
