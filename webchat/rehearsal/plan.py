"""The size and the limits of a run."""

from typing import NamedTuple


class Plan(NamedTuple):
    """How many simulated workers do how many tasks, and within what limits."""

    workers: int
    tasks: int
    seed: int
    at_once: int
    max_tokens: int | None

    @property
    def dialogues(self) -> int:
        """How many dialogues the whole run has."""
        return self.workers * self.tasks
