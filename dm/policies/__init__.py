"""Dialogue policies, by the names that studies and commands use."""

from collections.abc import Callable
from pathlib import Path

from dm.errors import InputError, suggest
from dm.policies.base import Policy
from dm.policies.handcrafted import Handcrafted
from dm.policies.learner import Learner
from dm.policies.random import Random
from dm.policies.tuned import Tuned

FIXED: dict[str, Callable[[], Policy]] = {"handcrafted": Handcrafted, "tuned": Tuned, "random": Random}
LEARNERS = ("gpsarsa", "gpsarsa-thesis")


def make_policy(name: str, folder: Path = Path(), prior: bool = True) -> Policy:
    """A new policy by name, or a saved one by its path from `folder`."""
    if name in FIXED:
        return FIXED[name]()
    if name in LEARNERS:
        return Learner.new(name, prior)
    if not name.endswith(".npz"):
        raise InputError(f"There is no policy {name!r}. {suggest(name, [*FIXED, *LEARNERS, 'FILE.npz'])}")
    path = folder / name
    if not path.is_file():
        raise InputError(f"{path}: no such policy file. Make it with `crowdstage train --out {name}`.")
    return Learner.from_bytes(path.read_bytes(), path)
