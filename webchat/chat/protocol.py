"""What a worker's client may send, and how it is turned down."""

import logging
import sqlite3
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field, StrictBool, StrictInt, ValidationError

from webchat.translation.translator import N_, Translator, translator_for

MAX_TEXT = 500
MAX_COMMENT = 5000

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^\P{Cc}*$", coerce_numbers_to_str=True)]
Typed = Annotated[str, Field(max_length=MAX_COMMENT, coerce_numbers_to_str=True)]
Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

logger = logging.getLogger(__name__)


class Refusal(Exception):
    """A request that changed nothing. The message is for the worker: mark it with `N_`, and give its `values`."""

    def __init__(self, error: str, message: str, status: int = 400, **values: object) -> None:
        super().__init__(translator_for().gettext(message, **values))
        self.error = error
        self.message = message
        self.status = status
        self.values = values

    def as_json(self, translator: Translator) -> dict[str, str]:
        """Give the refusal as the client receives it."""
        return {"error": self.error, "message": translator.gettext(self.message, **self.values)}


class Join(BaseModel):
    """A request for a place in a batch."""

    worker: Annotated[Name, AfterValidator(str.strip)]
    secret: Name
    browser: Name = ""  # a random name that the browser keeps for this batch, whoever uses it
    consent: StrictBool = False
    returning: StrictBool = False  # the page did not ask for consent this time, so this may take no new place
    parameters: Annotated[dict[str, Typed], Field(max_length=50)] = {}  # of the link


class Here(BaseModel):
    """A sign of life."""

    away: Annotated[float, Field(ge=0, le=10**6)] = 0  # seconds spent in other tabs since the last message


class Message(Here):
    """A message that takes effect once, however often it is sent with the same `id`."""

    id: Name

    @property
    def event(self) -> str:
        """The name of its Socket.IO event."""
        return type(self).__name__.lower()


class InTask(Message):
    """A message about one of the worker's tasks."""

    task: StrictInt


class InStage(InTask):
    """A message about one stage of a task."""

    stage: StrictInt
    answer: Annotated[dict[Name, Typed], Field(max_length=20)] | None = None  # so far, since a turn may end the stage


class Say(InStage):
    """A turn."""

    text: Annotated[str, Field(min_length=0)]  # a constraint also makes pydantic refuse broken Unicode
    pasted: Annotated[list[Typed], Field(max_length=20)] = []


class Next(InStage):
    """The end of a stage, with the worker's own verdict."""

    found: StrictBool
    option: Annotated[StrictInt, Field(ge=0)] | None = None  # which of the state's `options`, from 1; 0 for none


class Survey(InTask):
    """The answers to the questions before the work, after a task or at the end."""

    answers: Annotated[dict[Name, Typed], Field(max_length=20)] = {}
    when: Literal["before", "task", "end"] | None = None  # which of those; by default, whichever the worker is at


class Rating(Message):
    """A tap on a reply. It replaces any earlier one, and no choice takes that back."""

    task: StrictInt
    turn: Annotated[StrictInt, Field(ge=1, le=10**6)]  # counted over the whole task
    choice: Typed | None

    @property
    def event(self) -> str:
        """The name of its Socket.IO event."""
        return "rate"


class Problem(Message):
    """A report of a problem."""

    text: Annotated[Typed, Field(pattern=r"\S")]


class Withdraw(Message):
    """The worker's wish to stop, and perhaps to have their words erased."""

    erase: StrictBool = False


def read(model: type[Model], data: Any) -> Model:
    """Validate a client's data as a kind of message, or refuse it."""
    try:
        return model.model_validate_json(data) if isinstance(data, bytes) else model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "the message"
        raise unusable(f"{field:.60}: {problem['msg']}") from None


def as_refusal(error: Exception) -> Refusal:
    """Turn any error into a refusal. After `unavailable`, the page sends its message again until it gets through."""
    if isinstance(error, Refusal):
        return error
    logger.error("A message could not be handled", exc_info=error)
    if isinstance(error, sqlite3.Error | OSError):
        return Refusal(
            "unavailable", N_("Sorry, we could not save that just now. Nothing is lost: please try again."), 503
        )
    return Refusal(
        "fault", N_("Sorry, something went wrong on our side. Please try again, or tell the researcher."), 500
    )


def unusable(reason: str, status: int = 400) -> Refusal:
    """Make the refusal for a request that our own page would not send. The reason is for a client's programmer."""
    return Refusal("bad_message", N_("Sorry, we could not use that (%(reason)s)."), status, reason=reason)


def released() -> Refusal:
    """Make the refusal for a worker whose place has gone to someone else."""
    return Refusal("released", N_("You had not begun the task, so your place was offered to others."))


def stale() -> Refusal:
    """Make the refusal for a message about a step that has ended."""
    return Refusal("stale", N_("That step has already ended, perhaps in another tab. Here is where you are now."))


def crowded() -> Refusal:
    """Make the refusal for a connection that the server has no room for."""
    return Refusal(
        "unavailable", N_("Sorry, too many people are connected just now. Please try again in a moment."), 503
    )
