"""What conditions, stages and workers are called."""

from collections.abc import Iterable, Sequence

from analysis.findings.comparisons import Comparison
from analysis.findings.success import RateBesideUsers, StageSuccess, Success
from analysis.findings.summary import Findings
from analysis.results.measures import MINUTES
from analysis.views.numbers import counted

VERDICTS = {
    "better": "better",
    "worse": "worse",
    "higher": "higher",
    "lower": "lower",
    "unclear": "not clear",
    "descriptive": "still learning",
}


def simulated_notice(report: Findings) -> str:
    """Say that the results are simulated, or nothing if they are people's."""
    source = f"imported from {report.imported_from}" if report.imported_from else "from a rehearsal"
    return f"Simulated results, {source}: no real worker took part." if report.simulated else ""


def study_size(report: Findings) -> str:
    """Say how many dialogues and workers the report is of."""
    size = counted(report.dialogues, "dialogue")
    if report.analysed.workers is not None:
        size += f" from {workers(report.simulated, report.workers)}"
    if report.analysed.dialogues < report.dialogues:
        size += f", with {report.analysed.dialogues:,} analysed"
    return f"{size}."


def at_random(report: Findings) -> str:
    """Add to a caption that the questions were answered at random, if they were. A model user gives its own answers."""
    return " Simulated workers choose at random." if set(report.meaningless) - {MINUTES.name} else ""


def who(report: Findings) -> str:
    """Say who took part, as a heading."""
    return "Simulated workers" if report.simulated else "People"


def workers(simulated: bool, count: int) -> str:
    """Write a number of workers, and say so if they are simulated."""
    return counted(count, "simulated worker" if simulated else "worker")


def stage_rates(success: Success) -> list[tuple[str, RateBesideUsers]]:
    """List each stage's rate by its label, and then the whole task's if that is something else."""
    stages: list[tuple[str, RateBesideUsers]] = [(stage_label(stage), stage) for stage in success.stages]
    return [*stages, ("whole task", success.whole_task)] if len(stages) > 1 else stages


def stage_label(stage: StageSuccess) -> str:
    """Name a stage by its number and its name."""
    name = stage.name.replace("_", " ")
    return name if name == f"stage {stage.stage}" else f"{stage.stage} {name}"


def condition_label(report: Findings, name: str) -> str:
    """Name a condition, and say of a learner in which phase its analysed dialogues are."""
    if name in report.analysed.frozen:
        return f"{name} (frozen)"
    is_learning = any(c.name == name and "learning" in c.phases for c in report.conditions)
    return f"{name} (learning)" if is_learning else name


def is_only_success(report: Findings) -> bool:
    """Whether tasks have one stage, and success in it is the primary outcome: then its table says all of success."""
    has_one_stage = all(len(condition.stages) == 1 for condition in report.conditions)
    return has_one_stage and report.outcomes[0].label == f"success at {report.success_at}"


def compared_name(report: Findings, row: Comparison) -> str:
    """Name a comparison in a table, with its control unless every control is the first condition."""
    controls = {row.control, *(other.control for other in report.primary.comparisons)}
    label = condition_label(report, row.condition)
    return label if controls == {report.conditions[0].name} else f"{label} minus {row.control}"


def listed(items: Sequence[str]) -> str:
    """Join items as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(names: Iterable[str]) -> str:
    """List names, each once and in quotation marks."""
    return listed([f"“{name}”" for name in dict.fromkeys(names)])


def capitalised(text: str) -> str:
    """Put the first letter in upper case, and leave the rest as it is."""
    return text[:1].upper() + text[1:]
