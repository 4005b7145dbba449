"""The questions that workers are asked: before the work, on each reply, after each task and at the end."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from analysis.results import scales
from dm.errors import suggest
from dm.files.settings import Settings
from webchat.translation.translator import N_, Translator

COMMENT = "comment"  # every task's survey ends with one
MOST_AT_A_MOMENT = 19
Text = Annotated[str, Field(min_length=1, max_length=500)]
OneOrMore = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Moment = Literal["before", "turn", "task", "end"]


class Question(Settings):
    """A question that workers are asked."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,59}$")]
    label: Text
    choices: Annotated[list[Text], Field(max_length=12)] = Field(default_factory=list)  # with none, it is typed
    scores: dict[str, FiniteFloat] = Field(default_factory=dict)  # by choice; one that is left out is off the scale
    type: Literal["preference"] | None = None
    when: Moment = "task"
    require: OneOrMore = Field(default_factory=list)  # any other choice screens the worker out
    right_answer: OneOrMore = Field(default_factory=list)  # any other answer raises a flag

    @property
    def scale(self) -> dict[str, float]:
        """The score of each choice that has one."""
        return self.scores or scales.scores(self.choices)

    @property
    def is_outcome(self) -> bool:
        """Whether conditions can be compared on it."""
        return bool(self.type) or (self.when != "before" and not self.right_answer and len(self.scale) > 1)

    def as_shown(self, translator: Translator) -> dict[str, Any]:
        """Give what the page needs, which is neither what the question requires nor its right answer.

        Our own words are translated. An answer is still one of `choices`, so it is logged alike in every language.
        """
        shown, labels = self.model_dump(include={"name", "label", "choices", "type"}, exclude_none=True), self.choices
        if any((self.label, self.choices) == (one.label, one.choices) for one in DEFAULT_QUESTIONS):
            shown["label"] = translator.gettext(self.label)
            labels = [*map(translator.gettext, self.choices)]
        elif self.type:
            labels = [translator.gettext("Chat %(number)s", number=chat) for chat in range(1, len(self.choices))]
            labels.append(translator.gettext(scales.NO_PREFERENCE))
        return shown if labels == self.choices else shown | {"choice_labels": labels}

    def is_wrong(self, answer: str) -> bool:
        """Say whether an answer fails this attention check. Case, spacing and a full stop do not matter."""
        return bool(self.right_answer) and _plain(answer) not in map(_plain, self.right_answer)

    @model_validator(mode="before")
    @classmethod
    def _a_preference_comes_last(cls, given: object) -> object:
        return {"when": "end", **given} if isinstance(given, dict) and given.get("type") else given

    @model_validator(mode="after")
    def _names_only_choices(self) -> Self:
        named = {"scores": list(self.scores), "require": self.require}
        for key, given in (named | {"right_answer": self.right_answer} if self.choices else named).items():
            if unknown := [choice for choice in given if choice not in self.choices]:
                fix = suggest(unknown[0], self.choices) if self.choices else "Give the question `choices`."
                raise ValueError(f"{key} has {unknown[0]!r}, which is not a choice. {fix}")
        return self

    @model_validator(mode="after")
    def _suits_its_moment(self) -> Self:
        if self.require and self.when != "before":
            raise ValueError('require screens people before they work. Add when = "before", or use right_answer.')
        if self.type and (self.when != "end" or self.choices or self.right_answer):
            raise ValueError('a preference offers the worker\'s chats. Write when = "end", with no choices or answer.')
        if self.when == "turn" and (not self.choices or self.right_answer):
            raise ValueError("a question on each reply is answered with one tap. Give it choices, and no right_answer.")
        return self


def _plain(answer: str) -> str:
    return " ".join(answer.casefold().split()).strip(".\"'")


def _can_be_asked_together(questions: list[Question]) -> list[Question]:
    if twice := [name for name, uses in Counter([COMMENT, *(one.name for one in questions)]).items() if uses > 1]:
        raise ValueError(f"the name {twice[0]!r} is already in use. Give each question its own.")
    for moment, count in Counter(question.when for question in questions).items():
        if count > (most := 1 if moment == "turn" else MOST_AT_A_MOMENT):
            raise ValueError(f'{count} questions have when = "{moment}", and at most {most} can. Remove some.')
    return questions


Questions = Annotated[list[Question], AfterValidator(_can_be_asked_together)]

_AGREEMENT = [N_("Strongly disagree"), N_("Disagree"), N_("Agree"), N_("Strongly agree")]
DEFAULT_QUESTIONS = [
    Question(name="understood", label=N_("The assistant understood me well."), choices=_AGREEMENT),
    Question(name="clear", label=N_("Its replies were clear."), choices=_AGREEMENT),
    Question(name="use_again", label=N_("I would use it in real life."), choices=_AGREEMENT),
]


def asked_at(moment: Moment, questions: Sequence[Question], tasks: int) -> list[Question]:
    """List one moment's questions for a worker with this many tasks. A preference needs two, and offers each."""
    return [
        question.model_copy(update={"choices": scales.preference_choices(tasks)}) if question.type else question
        for question in questions
        if question.when == moment and (tasks > 1 or not question.type)
    ]


def fits(questions: Sequence[Question], name: str, answer: str) -> bool:
    """Say whether this is a possible answer to one of these questions, or a comment."""
    return name == COMMENT or any(q.name == name and (not q.choices or answer in q.choices) for q in questions)


def screens_out(questions: Sequence[Question], answers: Mapping[str, str]) -> bool:
    """Say whether these answers lack something that the study requires."""
    return any(question.require and answers.get(question.name) not in question.require for question in questions)
