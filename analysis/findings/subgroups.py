"""Every outcome again, split by an answer; and whether the groups differ on the primary one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis.findings.comparisons import Comparison, pairs
from analysis.findings.outcomes import OutcomeFindings, outcomes
from analysis.findings.values import Finding, Gap, gap
from analysis.results.answers import with_preferences
from analysis.results.model import Results, sample
from analysis.statistics.differences import Contrast, holm
from analysis.statistics.samples import Sample
from analysis.statistics.variances import ALPHA
from dm.errors import InputError

MOST_GROUPS = 20
NO_ANSWER = "(no answer)"


class Subgroup(Finding):
    """The analysed dialogues with one answer. Holm's correction runs over all the groups."""

    answer: str
    dialogues: int
    workers: int
    outcomes: list[OutcomeFindings]  # the primary one first


class GroupDifference(Gap):
    """A comparison in one group minus the same in `other_answer`'s. With no `control`, it is a condition's mean."""

    answer: str
    other_answer: str
    condition: str
    control: str | None
    p: float
    p_holm: float


class Split(Finding):
    """The results by the answer to one question."""

    question: str
    label: str
    when: str | None  # null for a CSV's column
    groups: list[Subgroup]
    differences: list[GroupDifference]


def split(results: Results) -> Split | None:
    """Analyse the dialogues of each answer to the question that `results.by` names, if it names one."""
    if not results.by:
        return None
    question = next((one for one in results.questions if one.measure.name == results.by), None)
    answers = results.everyone[question.choice_column if question else "by"].fillna("").replace("", NO_ANSWER)
    given = set(answers[results.analysed.dialogues.index])
    if len(given) > MOST_GROUPS:
        raise InputError(f"--by {results.by!r} has {len(given):,} different answers. Group them into {MOST_GROUPS}.")
    order = [*(question.choices if question else sorted(given - {NO_ANSWER})), NO_ANSWER]
    groups = {
        answer: with_preferences(replace(results, everyone=results.everyone[answers == answer]))
        for answer in order
        if answer in given
    }
    found = _corrected([outcomes(own, list(pairs(own, own.dialogues))) for own in groups.values()])
    return Split(
        question=results.by,
        label=question.label if question else results.by,
        when=question.when if question else None,
        groups=[
            Subgroup(
                answer=answer,
                dialogues=len(own.analysed.dialogues),
                workers=own.analysed.dialogues["worker"].nunique(),
                outcomes=analysed,
            )
            for (answer, own), analysed in zip(groups.items(), found, strict=True)
        ],
        differences=_differences({answer: own for answer, own in groups.items() if answer != NO_ANSWER}),
    )


def _corrected(groups: Sequence[list[OutcomeFindings]]) -> list[list[OutcomeFindings]]:
    """Widen both families of tests, the primary outcome's and the others', to every group."""
    adjusted: dict[int, float] = {}
    for family in (slice(1), slice(1, None)):
        rows = [row for group in groups for outcome in group[family] for row in outcome.comparisons]
        adjusted |= zip(map(id, rows), holm([row.p for row in rows]), strict=True)

    def corrected(row: Comparison) -> Comparison:
        stands = adjusted[id(row)] < ALPHA or row.descriptive
        return row.model_copy(update={"p_holm": adjusted[id(row)], "verdict": row.verdict if stands else "unclear"})

    return [
        [one.model_copy(update={"comparisons": list(map(corrected, one.comparisons))}) for one in group]
        for group in groups
    ]


def _differences(groups: dict[str, Results]) -> list[GroupDifference]:
    """Test each group against the first that has the same comparison."""
    firsts: dict[tuple[str, str | None], tuple[str, list[Sample]]] = {}
    tests = []
    for answer, own in groups.items():
        for names, sides in _compared(own):
            other, other_sides = firsts.setdefault(names, (answer, sides))
            if other != answer:
                weights = [1, -1, -1, 1] if names[1] else [1, -1]
                tests.append(
                    (answer, other, names, Contrast([*sides, *other_sides], weights, own.primary_measure.step))
                )
    return [
        GroupDifference(
            **dict(gap(contrast.interval())),
            answer=answer,
            other_answer=other,
            condition=condition,
            control=control,
            p=contrast.p,
            p_holm=p_holm,
        )
        for (answer, other, (condition, control), contrast), p_holm in zip(
            tests, holm([test.p for *_, test in tests]), strict=True
        )
    ]


def _compared(results: Results) -> Iterator[tuple[tuple[str, str | None], list[Sample]]]:
    """Give the primary outcome on both sides of each comparison; or, in a study that has none, in each condition."""
    for pair in pairs(results, results.dialogues):
        sides = [sample(rows, results.primary) for rows in (pair.treated, pair.controls)]
        if all(side.n for side in sides) and not pair.descriptive:
            yield (pair.condition, pair.control), sides
    for name, rows in results.analysed.by_condition.items():
        if not results.controls and (side := sample(rows, results.primary)).n:
            yield (name, None), [side]
