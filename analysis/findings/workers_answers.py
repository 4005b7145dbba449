"""What workers answered once: before the work, or at the end."""

from analysis.findings.survey import count_choices
from analysis.findings.values import Finding, Mean, estimate
from analysis.results.model import Results


class WorkersAnswers(Finding):
    """How many workers made each choice of one question, whichever conditions they met."""

    name: str
    label: str
    when: str
    choices: list[str]
    counts: list[int]
    score: Mean | None  # of a rating


def workers_answers(results: Results) -> list[WorkersAnswers]:
    """Count the choices of the workers who have a dialogue that counts. A preference's are the places of chats."""
    visits = results.dialogues.drop_duplicates(["worker", "batch"]).assign(task=-1)
    return [
        WorkersAnswers(
            name=question.measure.name,
            label=question.label,
            when=question.when,
            choices=list(question.choices),
            counts=count_choices(visits, question),
            score=estimate(visits, question.measure) if question.is_outcome and not question.is_preference else None,
        )
        for question in results.questions
        if question.is_asked_once and visits[question.choice_column].notna().any()
    ]
