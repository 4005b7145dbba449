"""What the thesis's own policies and tracker need to know of a domain, beyond its slots."""

from dataclasses import dataclass

from dm.slots import Ontology


@dataclass(frozen=True, eq=False)
class ThesisOntology(Ontology):
    """An ontology with settings for the thesis's rules, features and tracker."""

    opener: str = ""  # a slot that the rules now and then ask for first
    featured: tuple[str, ...] = ()  # the slots of the features, if they are not simply the first six
    single_goal: bool = False  # as in the thesis's experiment, where users never change their minds


_DEFAULTS = ThesisOntology("", {})


def thesis_settings(ontology: Ontology) -> ThesisOntology:
    """The ontology's settings for the thesis's rules, or the defaults if it has none."""
    return ontology if isinstance(ontology, ThesisOntology) else _DEFAULTS
