"""The pages that take longer as the log grows. Each is made in a process pool, from a snapshot of the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

import analysis
from analysis.log.database import Log, Row
from analysis.log.exclusions import exclusion_reasons
from analysis.log.visits import visits_in
from webchat.monitor.figures import Figures
from webchat.pay.money import shown
from webchat.review.sheet import review_batch
from webchat.study.batches import Batches

_TEMPLATES = Environment(loader=PackageLoader("webchat"), autoescape=True)
_TEMPLATES.filters["money"] = shown
_FIGURES = Figures()  # a pool's process serves one study


def warm_up() -> None:
    """Load what the panels need, so that the first of them comes quickly."""
    _ = analysis.standings, _TEMPLATES.get_template("monitor/panels.html")


def panels(folder: Path, context: Row) -> str:
    """Render the monitor's live panels."""
    with snapshot(folder) as batches:
        return _render("panels", context | _FIGURES.of(batches))


def workers(folder: Path, context: Row, name: str) -> str:
    """Render the list of a batch's workers."""
    with snapshot(folder) as batches:
        log, about = batches.log, {"title": f"Batch {name}", "batch": batches.get(name)}
        listed = {"visits": visits_in(log, name), "excluded": exclusion_reasons(log, name)}
        return _render("workers", {**context, **about, **listed})


def review(folder: Path, context: Row, name: str, minimum_hourly: int | None) -> str:
    """Render a batch's review sheet."""
    with snapshot(folder) as batches:
        sheet = review_batch(batches.log, batches.get(name), minimum_hourly)
    return _render("review", {**context, **sheet, "title": f"Review of {name}"})


class ReportPage(NamedTuple):
    """A report, rendered."""

    html: str
    answer: str  # its first sentence


def report(folder: Path) -> ReportPage:
    """Render the study's report."""
    found = analysis.report(folder)
    return ReportPage(analysis.as_html(found), next(iter(found["answer"]), ""))


@contextmanager
def snapshot(folder: Path) -> Iterator[Batches]:
    """Open a folder's log as it is at this moment, for reading."""
    with Log.for_reading(folder, rehearsal=False) as log:
        yield Batches(folder, log)


def _render(template: str, context: Row) -> str:
    return _TEMPLATES.get_template(f"monitor/{template}.html").render(context)
