"""The short survey after each task."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from analysis.results import scales
from dm.errors import suggest
from dm.files.settings import Settings

COMMENT = "comment"  # every survey ends with one
Text = Annotated[str, Field(min_length=1, max_length=500)]


class Question(Settings):
    """A question that workers are asked."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,59}$")]
    label: Text
    choices: Annotated[list[Text], Field(max_length=12)] = Field(default_factory=list)  # with none, it is typed
    scores: dict[str, FiniteFloat] = Field(default_factory=dict)  # by choice; one that is left out is off the scale

    @property
    def scale(self) -> dict[str, float]:
        """The score of each choice that has one."""
        return self.scores or scales.scores(self.choices)

    @model_validator(mode="after")
    def _scores_are_of_choices(self) -> Self:
        if unknown := [choice for choice in self.scores if choice not in self.choices]:
            raise ValueError(f"scores has {unknown[0]!r}, which is not a choice. {suggest(unknown[0], self.choices)}")
        return self


def _named_apart(questions: list[Question]) -> list[Question]:
    names = [COMMENT, *(question.name for question in questions)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {twice[0]!r} is already in use. Give each question its own.")
    return questions


Questions = Annotated[list[Question], Field(max_length=19), AfterValidator(_named_apart)]

_AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
DEFAULT_QUESTIONS = [
    Question(name="understood", label="The assistant understood me well.", choices=_AGREEMENT),
    Question(name="clear", label="Its replies were clear.", choices=_AGREEMENT),
    Question(name="use_again", label="I would use it in real life.", choices=_AGREEMENT),
]


def fits(questions: Sequence[Question], name: str, answer: str) -> bool:
    """Say whether this is a possible answer to one of these questions, or a comment."""
    return name == COMMENT or any(q.name == name and (not q.choices or answer in q.choices) for q in questions)
