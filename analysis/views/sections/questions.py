"""Preferences, and the other questions that each worker answered once."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import counted, mean, percent, rate
from analysis.views.section import Section
from analysis.views.table import Number, ReportTable
from analysis.views.words.labels import at_random, quoted

_MOMENTS = {"before": "Before the work", "end": "At the end"}


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "preferences",
        "Which condition workers preferred",
        "The share, with its 95% interval, is corrected for the order of the chats. A worker with no preference splits "
        "their vote evenly." + at_random(report),
        ["Question", "Workers", "No preference", "Condition", "Votes", "Share"],
        [
            [question.label, question.workers, question.no_preference, row.name, row.votes, rate(row)]
            for question in report.preferences
            for row in question.conditions
        ],
    )
    yield ReportTable(
        "workers_answers",
        "Answers before the work and at the end",
        "Of the workers whose dialogues are analysed, whichever conditions they met.",
        ["Asked", "Question", "Mean score", "Choice", "Workers", "Share"],
        [
            [
                _MOMENTS[question.when],
                question.label,
                mean(question.score, 2),
                choice,
                count,
                Number(percent(share := count / sum(question.counts)), share),
            ]
            for question in report.workers_answers
            for choice, count in zip(question.choices, question.counts, strict=True)
            if count
        ],
    )


def _methods(report: Findings) -> Iterator[str]:
    if (done := report.procedure) and not report.simulated:
        if done.screened_on:
            questions = quoted(done.screened_on)
            yield f"Screening on {questions} turned away {counted(done.screened_out, 'worker')} before any task."
        if done.asked_for_no_ai:
            yield "Workers were asked not to use an AI."
        if done.blocked_pasting:
            yield "The page blocked pasting."
    if any(question.when == "turn" for question in report.survey):
        yield "Rating a reply was optional, and a dialogue's score is the mean of those that were rated."
    if report.preferences:
        yield (
            "At the end, workers chose the best of their own chats, blind to the conditions. Each condition's share of "
            "the votes is post-stratified by the chats' order, and ties are split evenly."
        )


SECTION = Section("Preferences and workers' answers", _tables, methods=_methods)
