"""Dialogue policies, by the names that studies and commands use."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from dm.errors import InputError, command_line, suggest
from dm.files import read_bytes
from dm.files.archives import LARGEST, unpack
from dm.files.settings import Settings, validated
from dm.pipeline.policies.automata import Automata, AutomataSettings
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.gp_learner import GPSARSA_DEFAULTS, GpLearner, GpSettings
from dm.pipeline.policies.handcrafted import Handcrafted
from dm.pipeline.policies.learner import FORMAT_VERSION, Learner
from dm.pipeline.policies.own import CustomPolicy
from dm.pipeline.policies.q_learning import HIERARCHICAL, QLearning, QSettings
from dm.pipeline.policies.random import Random, RandomSettings
from dm.pipeline.policies.tuned import Tuned, TunedSettings
from dm.slots import Ontology

# For each name: the settings that it takes, its own defaults for them, and how it is made from them.
NAMED: dict[str, tuple[type[Settings], dict[str, Any], Callable[[Any], Policy]]] = {
    "handcrafted": (Settings, {}, lambda _: Handcrafted()),
    "tuned": (TunedSettings, {}, Tuned),
    "random": (RandomSettings, {}, Random),
    "gpsarsa": (GpSettings, GPSARSA_DEFAULTS, GpLearner.new),
    "gpsarsa-thesis": (GpSettings, {}, GpLearner.new),
    "hla": (AutomataSettings, {}, lambda settings: Automata(settings=settings)),
    "q": (QSettings, {}, lambda settings: QLearning(settings=settings)),
    "hq": (QSettings, HIERARCHICAL, lambda settings: QLearning(settings=settings)),
}
FAMILIES: dict[str, type[Learner]] = {family.FAMILY: family for family in (GpLearner, Automata, QLearning)}


def make_policy(name: str, folder: Path = Path(), /, **settings: Any) -> Policy:
    """Make a policy by name, load a saved learner, or import a researcher's own class.

    Args:
        name: A key of `NAMED`, such as "tuned"; a file, as "FILE.npz"; or "module:Class".
        folder: Where a file or a module is looked for.
        settings: The policy's own, as docs/policies.md lists them.

    Returns:
        The policy. A `Learner` is untrained, unless it came from a file.

    Example:
        policy = make_policy("gpsarsa-thesis", kernel="sum")
    """
    if name in NAMED:
        model, defaults, make = NAMED[name]
        if settings and not model.model_fields:
            raise InputError(f"{name} has no settings. Remove {', '.join(settings)}.")
        return make(validated(model, defaults | settings, f"the settings of {name}"))
    if is_own(name):
        return CustomPolicy(name, folder, settings)
    if not name.endswith(".npz"):
        raise InputError(f"There is no policy {name!r}. {suggest(name, [*NAMED, 'FILE.npz', 'module:Class'])}")
    if settings:
        raise InputError(f"{name} keeps the settings that it was trained with. Remove {', '.join(settings)}.")
    path = folder / name
    if not path.is_file():
        raise InputError(f"{path}: no such policy file. Make it with `{command_line('train', '--out', name)}`.")
    return load_learner(read_bytes(path, LARGEST), path)


def is_own(name: str) -> bool:
    """Whether a policy's name is that of a researcher's own class, as module:Class."""
    return ":" in name and not name.endswith(".npz")


def load_learner(data: bytes, source: object) -> Learner:
    """Read a learner from the bytes of a policy file. `source` names it in an error."""
    remedy = "Make one with `crowdstage train`."
    arrays = unpack("policy", FORMAT_VERSION, data, source, remedy)
    try:
        learner = FAMILIES[str(arrays["family"])].from_arrays(arrays)
        if (episodes := int(arrays["episodes"])) < 0:
            raise ValueError("episodes is below 0")
        return replace(learner, episodes=episodes, domain=str(arrays["domain"]))
    except (KeyError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{source}: this policy is damaged, or lacks a part ({error!s:.60}). {remedy}") from None


def for_domain(policy: Policy, ontology: Ontology) -> Policy:
    """Bind a policy to a domain, refusing a learner that was trained on another.

    Args:
        policy: Any policy. One that does not learn suits every domain.
        ontology: The domain's.

    Returns:
        The policy, ready to run.

    Example:
        policy = for_domain(make_policy("trained.npz"), load_domain("travel").ontology)
    """
    if not isinstance(policy, Learner):
        return policy
    if policy.domain not in ("", ontology.name):
        raise InputError(f"This policy was trained on {policy.domain}, not {ontology.name}. Train one with --domain.")
    return replace(policy, domain=ontology.name)
