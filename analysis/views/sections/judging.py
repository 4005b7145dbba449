"""How far the judge can be trusted: its unsure verdicts, the workers' view of it, and its audit."""

from collections.abc import Iterator

from analysis.findings.judging import Audit
from analysis.findings.summary import Findings
from analysis.views.numbers import counted, percent, plain, rate
from analysis.views.section import Section
from analysis.views.table import ReportTable
from analysis.views.words.labels import listed

OFTEN = 0.2  # of a condition's stages, in which judge and worker disagree
FEWEST_DISAGREEMENTS = 5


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
    if audit := report.judge.audit:
        counts = audit.false_successes, audit.false_failures, audit.unsure_ruled, audit.could_not_tell
        yield ReportTable(
            "audit",
            "The audit of the judge",
            "The researcher ruled on a random sample of stages, blind to condition and verdict. No rate changes.",
            ["Sampled", "Agreement", "Kappa", "Wrongly passed", "Wrongly failed", "Unsure, ruled on", "Could not tell"],
            [[audit.agreement.n, rate(audit.agreement), plain(audit.kappa, ".2f"), *counts]],
        )


def _remarks(report: Findings) -> Iterator[str]:
    judge = report.judge
    if len(judge.versions) > 1:
        yield f"These results mix verdicts from {_versions(report)}. Run `crowdstage rejudge` before you rely on them."
    if judge.unsure_could_change is not None and any(one.unsure for one in judge.conditions):
        names = listed([f"“{name}”" for name in judge.unsure_could_change]) if judge.unsure_could_change else None
        yield (
            f"The unsure stages could change the answer for {names}. The monitor's audit deals them out."
            if names
            else "The unsure stages could not change this answer."
        )
    for one in judge.conditions:
        count = one.failed_but_said_found + one.passed_but_gave_up
        if count >= FEWEST_DISAGREEMENTS and count > OFTEN * one.with_an_opinion:
            yield (
                f"In “{one.condition}”, the judge and the workers disagree in {count:,} of "
                f"{counted(one.with_an_opinion, 'stage')}: it failed {one.failed_but_said_found:,} where they said "
                f"“I have it”, and passed {one.passed_but_gave_up:,} where they gave up. Read some, or audit the judge."
            )
    if judge.audit and judge.audit.agreement.n:
        yield _agreement(judge.audit)


def _methods(report: Findings) -> Iterator[str]:
    if len(report.judge.versions) > 1:
        yield f"The verdicts came from {_versions(report)}."
    elif report.judge.versions:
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
    parts = [f"version {version} ({counted(count, 'stage')})" for version, count in report.judge.versions.items()]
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


SECTION = Section("The judge", _tables, remarks=_remarks, methods=_methods)
