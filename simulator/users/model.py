"""A User played by a language model, or by a function in its place. It sees only what the worker's page shows."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.random import Generator

from simulator.tasks.task import TURNS_BEFORE_GIVING_UP
from simulator.users.base import EndStage, FormField, Spoiled, UserTurn, View
from simulator.users.lapses import require_in_role, require_progress
from simulator.users.prompts import chat_messages, read_form, written_form

FILLER = "..."  # sent by a user who wants to end a stage before the page allows it
NO_OPTION = "None of these"
_MARKER = re.compile(r"#{2,} ?(STOP|GIVE[ _]?UP)\b ?#*", re.IGNORECASE)
_OWN_LABEL = re.compile(r"^\W*(user|customer|me)\W*:[*\s]*", re.IGNORECASE)

Ask = Callable[[UserTurn], str | Mapping[str, Any]]


class ModelUser:
    """Asks its player for each move, and holds it to the page's rules.

    It keeps nothing between moves, so a dialogue that was interrupted can go on from the log.
    """

    def __init__(self, ask: Ask, prompt: str, persona: str, rng: Generator) -> None:
        self.ask = ask
        self.prompt = prompt
        self.persona = persona
        self.rng = rng

    def move(self, view: View) -> str | EndStage:
        """Type the next message or end the stage. A move that the page would refuse gets one more try."""
        message, found = self._decide(view)
        if objection := _objection(view, message, found):
            message, found = self._decide(view, objection)
        if found is not None and (view.can_finish if found else view.can_give_up):
            return self._end_stage(view, found)
        if found is not None and not message:
            return FILLER
        if not message:
            raise Spoiled("failure", "It wrote nothing, twice.")
        require_in_role(message, view)
        if len(message) > view.longest_message:
            raise Spoiled("role", f"It twice wrote more than the page allows: {message!r:.200}")
        require_progress(message, view)
        return " ".join(message.split())  # the page's box has one line

    def fill_in(self, view: View, fields: Sequence[FormField]) -> dict[str, str]:
        """Answer the survey."""
        return self._form(view, "The chat is over. Say what you thought of the assistant.", fields)

    def _decide(self, view: View, note: str = "") -> tuple[str, bool | None]:
        """The player's message; and, if it ends the stage, whether that is with "I have it"."""
        if not isinstance(written := self.ask(self._turn(view, note)), str):
            raise Spoiled("failure", "It gave a dictionary where a message was due.")
        marker = _MARKER.search(written)
        message = _OWN_LABEL.sub("", _MARKER.sub("", written).strip())
        if re.fullmatch(r'"[^"]*"', message):
            message = message[1:-1].strip()
        if not re.search(r"\w", message) and marker:  # what is left of `###STOP###`.
            message = ""
        return message, marker[1].upper() == "STOP" if marker else None

    def _end_stage(self, view: View, found: bool) -> EndStage:
        fields = [FormField(detail["slot"], detail["label"]) for detail in view.card["ask"] if found]
        answer = self._form(view, "Type in what the assistant told you, or \u201cit didn't tell me\u201d.", fields)
        if not view.options:
            return EndStage(found, answer)
        choices = [*view.options, NO_OPTION]
        chosen = self._form(view, "One last question.", [FormField("option", "Which one did you take?", choices)])
        return EndStage(found, answer, (choices.index(chosen["option"]) + 1) % len(choices) if chosen else None)

    def _form(self, view: View, request: str, fields: Sequence[FormField]) -> dict[str, str]:
        return read_form(self.ask(self._turn(view, written_form(request, fields), fields)), fields) if fields else {}

    def _turn(self, view: View, note: str, questions: Sequence[FormField] = ()) -> UserTurn:
        return UserTurn(
            card=view.card,
            transcript=view.transcript,
            text=view.transcript[-1]["text"],
            stage=view.stage,
            turns=view.turns,
            can_finish=view.can_finish,
            can_give_up=view.can_give_up,
            questions=questions,
            persona=self.persona,
            messages=chat_messages(view, self.prompt, self.persona, note),
            rng=self.rng,
        )


def _objection(view: View, message: str, found: bool | None) -> str:
    """What the page would say against a move, if anything."""
    if found is not None and (view.can_finish if found else view.can_give_up):
        return ""
    if len(message) > view.longest_message:
        return f"Your message was too long. Write it in under {view.longest_message} characters."
    if message:
        return ""
    if found is False:
        return f"You can give up only after {TURNS_BEFORE_GIVING_UP} messages on this card. Write another."
    return "Send the assistant a message about this card, even if it has told you already."
