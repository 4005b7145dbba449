"""A user who reads a scenario out and agrees to whatever is asked. It tries the plumbing, and predicts nothing."""

import textwrap

from numpy.random import Generator

from dm.domain import Domain
from dm.errors import InputError
from simulator.metadata.schema import Metadata
from simulator.users.base import EndStage, View

LONGEST_MESSAGE = 450  # characters
MOST_YESES = 3


class ScriptedUser:
    """Types the card's scenario, says yes to the next few questions, and then says that it is done."""

    def __init__(self, domain: Domain, metadata: Metadata, rng: Generator) -> None:
        pass

    def move(self, view: View) -> str | EndStage:
        """Type the next line of the script."""
        if not (lines := textwrap.wrap(view.card.get("scenario", ""), LONGEST_MESSAGE)):
            raise InputError("The user `script` reads out a scenario, and this domain has none. Choose another user.")
        if (done := view.record.turns_taken) < len(lines):
            return lines[done]
        is_asked = "?" in view.transcript[-1]["text"]
        return "Yes, please." if is_asked and done < len(lines) + MOST_YESES else EndStage(found=True)
