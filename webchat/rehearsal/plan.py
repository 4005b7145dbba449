"""The size and the limits of a run."""

from typing import NamedTuple

WATCHED_MOVES_A_SECOND = 80  # by all workers together


class Plan(NamedTuple):
    """How many simulated workers do how many tasks, and within what limits."""

    workers: int
    tasks: int
    seed: int
    at_once: int
    max_tokens: int | None
    is_watched: bool = False

    @property
    def pause(self) -> float:
        """The seconds that a worker takes over each move, so that a run that is watched can be followed."""
        return self.at_once / WATCHED_MOVES_A_SECOND if self.is_watched else 0

    @property
    def dialogues(self) -> int:
        """How many dialogues the whole run has."""
        return self.workers * self.tasks
