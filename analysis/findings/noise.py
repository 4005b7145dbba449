"""Success against the injected error rate, for workers and for the simulator."""

from collections.abc import Mapping

from analysis.findings.gaps import RateAndGap, beside_simulator
from analysis.findings.predictions import Runs
from analysis.findings.values import Finding
from analysis.results.model import Results


class NoisePoint(RateAndGap):
    """A system's success at one error rate."""

    condition: str
    error_rate: float


class NoiseCurve(Finding):
    """The conditions that differ only in their error rate, from the lowest."""

    system: str
    points: list[NoisePoint]


def noise_curves(results: Results, runs: Mapping[str, Runs]) -> list[NoiseCurve]:
    """Give each system's curve, if any system met more than one error rate."""
    systems: dict[str, list[NoisePoint]] = {}  # by the name of the system's first condition
    labels = {}
    for name, dialogues in results.by_condition.items():
        if (condition := results.conditions[name]) and len(dialogues):
            first = next((other for other in systems if set(results.changes(name, other)) <= {"error_rate"}), name)
            found = beside_simulator(dialogues, runs[name], results.success_column)
            point = NoisePoint(**dict(found), condition=name, error_rate=condition.error_rate)
            systems.setdefault(first, []).append(point)
            labels[first] = condition.model or condition.function or condition.policy
    if all(len({point.error_rate for point in points}) == 1 for points in systems.values()):
        return []
    are_distinct = len(set(labels.values())) == len(labels)
    return [
        NoiseCurve(
            system=labels[first] if are_distinct else f"{labels[first]}, as in {first}",
            points=sorted(points, key=lambda point: point.error_rate),
        )
        for first, points in systems.items()
    ]
