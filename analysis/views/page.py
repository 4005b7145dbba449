"""The report as one HTML file that needs nothing else, and runs no script."""

from html import escape

from jinja2 import Environment, PackageLoader

from analysis.findings.diagnosis import CAUSES
from analysis.parallel import shared_among
from analysis.progress import tracked
from analysis.reporting import Report
from analysis.views.numbers import counted
from analysis.views.plots import plots
from analysis.views.sections import sections
from analysis.views.style import Plot
from analysis.views.words.labels import SIMULATED, workers

TEMPLATES = Environment(loader=PackageLoader("analysis.views"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


def as_html(report: Report, processes: int = 1) -> str:
    figures = list(plots(dict(report)))  # without the data frames, which other processes have no use for
    with shared_among(processes) as mapper:
        svgs = list(tracked(mapper(Plot.as_svg, figures), len(figures), "Plotting"))
    return TEMPLATES.get_template("report.html").render(
        report=report,
        size=f"{counted(report['dialogues'], 'dialogue')} from {workers(report, report['workers'])}",
        banner=SIMULATED * report["simulated"],
        sections=sections(report),
        plots={plot.name: svg for plot, svg in zip(figures, svgs, strict=True)},
        transcripts=report.transcripts,
        causes=CAUSES,
    )


def as_iframe(report: Report) -> str:
    """For a notebook, whose own styles must stay as they are."""
    return f'<iframe srcdoc="{escape(as_html(report))}" style="width: 100%; height: 44rem; border: 0"></iframe>'
