"""The report's tables and plots as files, for a paper."""

from pathlib import Path

from analysis.files.folders import write_folder
from analysis.reporting import Report
from analysis.views.sections import plots, tables


def save_tables(report: Report, folder: Path) -> None:
    """Write each table of a report as Markdown, LaTeX and CSV, with the methods paragraph beside them.

    Args:
        report: What `analysis.report` gave.
        folder: Where to write them. It is made if need be.

    Example:
        >>> analysis.save_tables(analysis.report("my-study"), Path("tables"))
    """
    files = {"methods.txt": report["methods"] + "\n"}
    for table in tables(report.findings):
        files[f"{table.name}.md"] = table.as_markdown()
        files[f"{table.name}.tex"] = table.as_latex()
        files[f"{table.name}.csv"] = table.as_csv()
    write_folder(folder, {name: text.encode() for name, text in files.items()})


def save_plots(report: Report, folder: Path) -> None:
    """Write each plot of a report as SVG and PDF.

    Args:
        report: What `analysis.report` gave.
        folder: Where to write them. It is made if need be.

    Example:
        >>> analysis.save_plots(analysis.report("my-study"), Path("plots"))
    """
    write_folder(
        folder,
        {f"{plot.name}.{form}": plot.as_bytes(form) for plot in plots(report.findings) for form in ("svg", "pdf")},
    )
