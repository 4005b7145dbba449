"""The lock that a server holds on its study's folder."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def serving_lock(folder: Path) -> BaseFileLock:
    """The folder's lock. Taking it raises `Timeout` if another process has it."""
    return FileLock(folder.resolve() / ".serving", timeout=0, is_singleton=True)


def is_being_served(folder: Path) -> bool:
    """Whether a server has the study, in this process or another."""
    return serving_lock(folder).is_locked or is_served_elsewhere(folder)


def is_served_elsewhere(folder: Path) -> bool:
    """Whether a server in another process has the study."""
    try:
        with serving_lock(folder):
            return False
    except Timeout:
        return True
