"""Where a run is played. One that costs money has a folder in the study, from which it can be resumed."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from filelock import FileLock, Timeout

from analysis.log.conditions import update_access
from analysis.log.database import Log
from analysis.log.runs import Run
from dm.errors import InputError
from webchat.study.design import changed_design
from webchat.study.resources import StudyResources
from webchat.study.settings import edited_code

UNFINISHED = "unfinished-runs"
_SETTINGS = "run"  # a setting: all that must be the same for a run to go on. It is written once the run is set up


@contextmanager
def working_folder(study: Path, user: str, can_resume: bool, scratch: Path | None) -> Iterator[Path]:
    """Give the folder for a user's run, which no other process may use until the block ends.

    A run that cannot be resumed gets a temporary one, inside `scratch` if that is given.
    """
    with ExitStack() as stack:
        if not can_resume:
            yield Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
            return
        name = f"{re.sub(r'[^A-Za-z0-9]+', '-', user)}-{crc32(user.encode()):08x}"
        try:
            stack.enter_context(FileLock(study / f".rehearsing-{name}", timeout=0))
        except Timeout:
            raise InputError(f"{user!r} is already being rehearsed. Wait for that run, or stop it.") from None
        yield study / UNFINISHED / name


def can_go_on(folder: Path, run: Run, resources: StudyResources) -> bool:
    """Say whether the folder has an unfinished run. One with other settings is an error, so that it is not lost."""
    if not folder.is_dir():
        return False
    with Log.for_writing(folder) as log:
        if not (begun := log.setting(_SETTINGS)):
            return False
        now = _settings(run, resources)
        changed = [key for key in begun | now if begun.get(key) != now.get(key)]
        if what := next(iter(changed), None) or edited_code(log, resources) or changed_design(log, resources.design):
            was = f" from {begun[what]}" if isinstance(begun.get(what), int) else ""
            raise InputError(
                f"{run.name!r} has an unfinished run, and this has changed{was} since it began: {what}. "
                "Restore that to go on with the run, or give --restart to discard it."
            )
        for condition in resources.study.conditions:
            update_access(log, condition)
    return True


def mark_as_begun(log: Log, run: Run, resources: StudyResources) -> None:
    """Record that a run is set up, and with what settings."""
    log.set_setting(_SETTINGS, _settings(run, resources))


def discard(folder: Path) -> None:
    """Delete a run's folder, and the study's folder of unfinished runs if that leaves it empty."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.parent.name == UNFINISHED:
        with suppress(OSError):
            folder.parent.rmdir()


def _settings(run: Run, resources: StudyResources) -> dict[str, object]:
    """All that decides a run's dialogues. A model may move, or be given longer, and go on."""
    conditions = [condition.without_access() for condition in resources.study.conditions]
    # Without defaults, so that a release which adds a setting can go on with it too.
    study = resources.study.model_copy(update={"conditions": conditions}).model_dump(mode="json", exclude_defaults=True)
    user = {"model": run.model, "function": run.function, "prompt": run.prompt, **json.loads(run.settings)}
    return user | {f"the study's {key}": value for key, value in study.items()}
