"""The questions in a simulated worker's state, as the fields of a form, and random answers to them."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.chance import pick
from simulator.users.base import FormField
from webchat.chat.protocol import Json
from webchat.study.survey import Question

QUOTED = 200  # characters of a reply, to say which is meant


def survey_fields(state: Json) -> list[FormField]:
    """Give a field for each of the survey's questions. A preference quotes the chats, as the page shows them."""
    chats = "".join(
        f"\n\nChat {position}:" + "".join(f"\n{line['speaker']}: {line['text']}" for line in transcript)
        for position, transcript in enumerate(state.get("chats", ()), start=1)
    )
    return [
        FormField(one["name"], one["label"] + (chats if "type" in one else ""), one["choices"])
        for one in state["questions"]
    ]


def reply_fields(state: Json) -> dict[int, FormField]:
    """Give a field for the question on each of the task's replies, by the turn's number."""
    if "when" in state or not (question := state.get("turn_question")):
        return {}
    return {
        turn: FormField(
            f"{question['name']}.{turn}", f"{question['label']} “{reply['text']:.{QUOTED}}”", question["choices"]
        )
        for turn, reply in enumerate(state["transcript"][2::2], start=1)
    }


def random_answers(rng: Generator, fields: Sequence[FormField], questions: Sequence[Question]) -> dict[str, str]:
    """Choose at random, but so as to pass the screening and the attention checks."""
    accepted = {question.name: question.require or question.right_answer for question in questions}
    return {
        field.name: pick(rng, choices) for field in fields if (choices := accepted.get(field.name) or field.choices)
    }
