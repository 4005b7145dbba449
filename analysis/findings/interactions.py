"""Whether one change has another effect in another setting, such as a new policy at low and at high noise."""

from collections.abc import Sequence

from analysis.findings.comparisons import Pair
from analysis.findings.values import Gap, gap
from analysis.results.measures import Measure
from analysis.results.model import Results, sample
from analysis.statistics.differences import Contrast, holm
from analysis.statistics.variances import ALPHA


class Interaction(Gap):
    """A difference of differences: (`condition` - `control`) - (`other_condition` - `other_control`)."""

    condition: str
    control: str
    other_condition: str
    other_control: str
    p: float
    p_holm: float
    clear: bool


def parallel_pairs(results: Results, paired: Sequence[Pair]) -> list[tuple[Pair, Pair]]:
    """Match each comparison with the first one before it that makes the same change between two other conditions.

    If none does, as when a policy was trained for each level of noise, a change in the same settings is enough. Failing
    that, a change to the same policy is, as when it learns at only one of the levels.
    """
    changes = [results.changes(pair.condition, pair.control) for pair in paired]
    policies = [change.get("policy", change) for change in changes]
    for kinds in (changes, [set(change) for change in changes], policies):
        found: dict[frozenset[str], tuple[Pair, Pair]] = {}
        for at, pair in enumerate(paired):
            for other, kind in zip(paired[:at], kinds, strict=False):
                names = frozenset([pair.condition, pair.control, other.condition, other.control])
                if len(names) == 4 and kind == kinds[at]:
                    found.setdefault(names, (pair, other))
                    break
        if found:
            return list(found.values())
    return []


def interactions(matched: Sequence[tuple[Pair, Pair]], family: Sequence[Measure]) -> list[list[Interaction]]:
    """Test each match on each outcome of a family, with Holm's correction over them all. Gives a list an outcome."""
    tests = []
    for at, measure in enumerate(family):
        for pair, other in matched:
            sides = [sample(side, measure.column) for one in (pair, other) for side in (one.treated, one.controls)]
            if all(side.n for side in sides):
                tests.append((at, pair, other, Contrast(sides, [1, -1, -1, 1], measure.step)))
    found: list[list[Interaction]] = [[] for _ in family]
    for (at, pair, other, contrast), p_holm in zip(tests, holm([test.p for *_, test in tests]), strict=True):
        found[at].append(
            Interaction(
                **dict(gap(contrast.interval())),
                condition=pair.condition,
                control=pair.control,
                other_condition=other.condition,
                other_control=other.control,
                p=contrast.p,
                p_holm=p_holm,
                clear=p_holm < ALPHA and not (pair.descriptive or other.descriptive),
            )
        )
    return found
