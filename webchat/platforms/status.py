"""Opening, pausing and closing a batch, here and on its platform."""

from collections.abc import Callable

from analysis.log.batches import prolific_id
from dm.errors import InputError
from webchat.pay.budget import budget_of
from webchat.platforms.prolific.client import Prolific
from webchat.platforms.prolific.posting import follow_status
from webchat.study.batches import Batches

Runner = Callable[[Callable[[], None]], object]


def change_status(batches: Batches, name: str, status: str, run: Runner = lambda call: call()) -> None:
    """Open, pause or close a batch. Its platform changes first, or it would send people to a closed door.

    Args:
        batches: The study's batches.
        name: The batch's name.
        status: `open`, `paused` or `closed`.
        run: Makes the call to the platform. A server gives one that uses a thread.

    Example:
        change_status(batches, "main", "paused")
    """
    if study := prolific_id(batches.log, batches.get(name)["name"]):
        if status == "open" and budget_of(batches.log, batches.get(name)).has_stopped_recruiting:
            raise InputError(
                f"Batch {name} cannot pay another reward, so it would turn away those whom Prolific sends. "
                f"First raise its budget with `{batches.command('budget', name, 'SUM')}`."
            )
        try:
            run(lambda: follow_status(Prolific(), study, status))
        except InputError as error:
            raise InputError(f"Batch {name} is unchanged, because Prolific must change with it. {error}") from None
    batches.set_status(name, status)
