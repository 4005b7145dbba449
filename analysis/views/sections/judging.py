"""How far the judge can be trusted: its unsure verdicts, the workers' view of it, and its audit."""

from collections.abc import Iterator

from analysis.findings.judging import Audit, ConditionVerdicts
from analysis.findings.summary import Findings
from analysis.views.numbers import counted, percent, plain, rate
from analysis.views.section import Section
from analysis.views.table import ReportTable
from analysis.views.words.answer import unjudged
from analysis.views.words.labels import listed, quoted, stage_label

OFTEN = 0.2  # of a condition's stages, in which judge and worker disagree
FEWEST_DISAGREEMENTS = 5
WORTH_A_SENTENCE = 0.05  # of the stages with a goal, in which a wrong result was accepted


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "unsure",
        "Stages that the judge was unsure of",
        f"The worker's answer stands in for them. The last columns give success at {report.success_at} if they had all "
        "failed, and if they had all passed.",
        ["Condition", "Stages", "Unsure", "At the least", "At the most"],
        [
            [one.condition, one.stages, one.unsure, plain(one.lowest, ".0%"), plain(one.highest, ".0%")]
            for one in report.judge.conditions
            if one.unsure
        ],
    )
    yield ReportTable(
        "wrong_results",
        "Wrong results that workers accepted",
        "The worker said that they had it, and the judge found that the result did not meet the card. Stages that "
        "only ask for details are left out.",
        ["Condition", "Accepted though wrong", "Of stages with a goal", "Of results accepted"],
        [
            [condition.name, found.accepted, rate(found.of_stages), rate(found.of_found)]
            for condition in report.conditions
            if (found := condition.wrong_results) and found.of_stages.n
        ],
    )
    yield ReportTable(
        "verdicts",
        "Where judge, typed answer and opinion disagree",
        "Only the judge's verdict is success. The last four columns count the stages in which another differs from it.",
        [
            *("Condition", "Stage", "Said “I have it”", "Answer right"),
            *("Failed, said “I have it”", "Passed, gave up", "Failed, answer right", "Passed, answer wrong"),
        ],
        [
            [c.name, stage_label(s), rate(s.opinion), rate(s.answer_right), *s.disagreements.values()]
            for c in report.conditions
            for s in c.analysed.stages
            if s.opinion.n or s.answer_right.n
        ],
    )
    if audit := report.judge.audit:
        counts = audit.false_successes, audit.false_failures, audit.unsure_ruled, audit.could_not_tell
        yield ReportTable(
            "audit",
            "The audit of the judge",
            "The researcher ruled on a random sample of stages, blind to condition and verdict. No rate changes.",
            ["Sampled", "Agreement", "Kappa", "Wrongly passed", "Wrongly failed", "Unsure, ruled on", "Could not tell"],
            [[audit.agreement.n, rate(audit.agreement), plain(audit.kappa, ".2f"), *counts]],
        )


def _cautions(report: Findings) -> Iterator[str]:
    if len(report.judge.versions) > 1:
        yield f"These results mix verdicts from {_versions(report)}. Run `crowdstage rejudge` before you rely on them."
    if not _is_unsure_harmless(report):
        yield from unjudged(report)
    if names := report.judge.unsure_could_change:
        yield f"The unsure stages could change the answer for {quoted(names)}. Rule on them in the monitor's audit."
    if disputed := _disputed(report):
        where = [
            f"“{one.condition}” ({_disagreements(one):,} of {counted(one.with_an_opinion, 'stage')})"
            for one in disputed
        ]
        how = _accepted_wrong_results(report)
        yield (
            f"The judge and the workers often disagree in {listed(where)}{f'. In all, workers {how}' if how else ''}. "
            "Read some transcripts, or audit the judge."
        )


def _remarks(report: Findings) -> Iterator[str]:
    if _is_unsure_harmless(report):
        yield from (f"{sentence} The unsure stages could not change this answer." for sentence in unjudged(report))
    if not _disputed(report) and (how := _accepted_wrong_results(report)):
        yield f"{'Simulated workers' if report.simulated else 'Workers'} {how}."
    if (audit := report.judge.audit) and audit.agreement.n:
        yield _agreement(audit)


def _is_unsure_harmless(report: Findings) -> bool:
    return report.judge.unsure_could_change == []


def _disputed(report: Findings) -> list[ConditionVerdicts]:
    """Find the conditions in which judge and worker often disagree."""
    return [
        one
        for one in report.judge.conditions
        if _disagreements(one) >= FEWEST_DISAGREEMENTS and _disagreements(one) > OFTEN * one.with_an_opinion
    ]


def _disagreements(verdicts: ConditionVerdicts) -> int:
    return verdicts.failed_but_said_found + verdicts.passed_but_gave_up


def _accepted_wrong_results(report: Findings) -> str | None:
    """Write a clause on how often workers accepted a wrong result, if that is worth saying."""
    found = [condition.wrong_results for condition in report.conditions if condition.wrong_results]
    accepted = sum(one.accepted for one in found)
    stages = sum(one.of_stages.n for one in found)
    if accepted <= WORTH_A_SENTENCE * stages:
        return None
    share = percent(accepted / stages)
    return f"accepted a wrong result in {accepted:,} of {counted(stages, 'stage')} with a goal ({share})"


def _methods(report: Findings) -> Iterator[str]:
    if len(report.judge.versions) > 1:
        yield f"The verdicts came from {_versions(report)}."
    elif any(report.judge.versions):  # imported verdicts have version 0
        yield f"The verdicts came from version {next(iter(report.judge.versions))} of crowdstage's judge."
    if audit := report.judge.audit:
        if audit.agreement.n:
            yield _agreement(audit)
        if audit.unsure_ruled:
            yield (
                f"Of {counted(audit.unsure_ruled, 'audited stage')} that the judge was unsure of, the ruling matched "
                f"the worker's own answer in {audit.unsure_as_the_worker:,}."
            )


def _versions(report: Findings) -> str:
    parts = [
        f"{f'version {version}' if version else 'imported'} ({counted(count, 'stage')})"
        for version, count in report.judge.versions.items()
    ]
    return f"more than one version of the judge: {listed(parts)}"


def _agreement(audit: Audit) -> str:
    share, low, high = (
        percent(value or 0) for value in (audit.agreement.success, audit.agreement.low, audit.agreement.high)
    )
    kappa = "" if audit.kappa is None else f"; Cohen's kappa {audit.kappa:.2f}"
    return (
        f"In a blind audit of {counted(audit.agreement.n, 'randomly chosen stage')}, the researcher agreed with the "
        f"judge on {share} (95% interval {low} to {high}{kappa})."
    )


SECTION = Section(
    "The judge, and what workers thought", _tables, remarks=_remarks, methods=_methods, cautions=_cautions
)
