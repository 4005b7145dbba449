"""What stops a run early: its cap on tokens, or a user model that has stopped answering."""

from typing import Literal

from simulator.users.base import Spoiled

MOST_FAILURES = 20  # of dialogues in a row. After that the fault is the server's, and the rest would only be wasted


class RunStopped(Exception):
    """The run cannot go on just now. Its dialogues under way stay as they are."""

    def __init__(self, cause: Literal["cap", "outage"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


class RunLimits:
    """Counts a run's tokens and failures, for all of its workers."""

    def __init__(self, max_tokens: int | None, spent: int) -> None:
        self.max_tokens, self.spent, self._failures = max_tokens, spent, 0
        self.stopped: RunStopped | None = None
        self.failed_surveys: list[str] = []  # the cause of each

    def require_room(self) -> None:
        """Raise `RunStopped` if no further request may be made."""
        if self.max_tokens is not None and self.spent >= self.max_tokens:
            self.stop(RunStopped("cap", f"The cap of {self.max_tokens:,} tokens was reached."))
        if self.stopped:
            raise self.stopped

    def spend(self, tokens: int) -> None:
        """Count tokens of the user's or of a bot's."""
        self.spent += tokens

    def note_ending(self, lapse: Spoiled | None) -> None:
        """Count a dialogue that has ended, with what spoiled it if anything did."""
        self._failures = self._failures + 1 if lapse and lapse.kind == "failure" else 0
        if self._failures >= MOST_FAILURES:
            self.stop(RunStopped("outage", f"The simulated user failed in {MOST_FAILURES} dialogues in a row. {lapse}"))

    def stop(self, why: RunStopped) -> None:
        """Have every worker stop before its next request."""
        self.stopped = self.stopped or why
