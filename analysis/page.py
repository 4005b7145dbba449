"""The report as one HTML file that needs nothing else."""

from jinja2 import Environment, PackageLoader

from analysis import plots, tables
from analysis.reporting import Json


def as_html(report: Json) -> str:
    sections: list[tuple[tables.Table, str]] = [
        (table, plots.as_svg(plots.plot_success, condition, height=2.9))
        for table, condition in zip(tables.success_tables(report), report["conditions"], strict=True)
    ]
    height = 0.9 + 0.32 * len(report["comparisons"])
    sections += [
        (table, plots.as_svg(plots.plot_comparisons, report, height)) for table in tables.comparison_tables(report)
    ]
    sections += [(table, "") for table in tables.verdict_tables(report)]
    template = Environment(loader=PackageLoader("analysis"), autoescape=True).get_template("report.html")
    return template.render(title=report["title"], sections=sections, notes=tables.notes(report))
