"""The report as one HTML file that needs nothing else, and runs no script."""

from html import escape

from jinja2 import Environment, PackageLoader

from analysis.findings.diagnosis import CAUSES
from analysis.parallel import shared_among
from analysis.progress import tracked
from analysis.reporting import Report
from analysis.views.sections import ShownSection, cautions, plots, shown_sections
from analysis.views.sections.comparisons import PRIMARY
from analysis.views.style import Plot
from analysis.views.words.answer import claims
from analysis.views.words.labels import simulated_notice, study_size

TEMPLATES = Environment(loader=PackageLoader("analysis.views"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


def as_html(report: Report, processes: int = 1) -> str:
    """Write a report as one page, with its plots and transcripts.

    Args:
        report: What `analysis.report` gave.
        processes: How many processes share the plotting.

    Returns:
        The page's HTML.

    Example:
        >>> Path("report.html").write_text(analysis.as_html(analysis.report("my-study")), encoding="utf-8")
    """
    findings = report.findings
    figures, parts = plots(findings), shown_sections(findings)
    with shared_among(processes) as mapper:
        svgs = list(tracked(mapper(Plot.as_svg, figures), len(figures), "Plotting"))
    return TEMPLATES.get_template("report.html").render(
        report=report,
        size=study_size(findings),
        banner=simulated_notice(findings),
        claims=claims(findings),
        cautions=cautions(findings),
        opening=parts.pop(PRIMARY.title, ShownSection()).tables,
        sections=parts,
        plots={plot.name: svg for plot, svg in zip(figures, svgs, strict=True)},
        transcripts=report.transcripts,
        causes=CAUSES,
    )


def as_iframe(report: Report) -> str:
    """Wrap a report's page in a frame, for a notebook whose own styles must stay as they are.

    Args:
        report: What `analysis.report` gave.

    Returns:
        The HTML of an `iframe` element.

    Example:
        >>> IPython.display.HTML(analysis.as_iframe(analysis.report("my-study")))
    """
    return f'<iframe srcdoc="{escape(as_html(report))}" style="width: 100%; height: 44rem; border: 0"></iframe>'
