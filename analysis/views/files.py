"""The report's tables and plots as files, for a paper."""

from pathlib import Path

from analysis.files.folders import write_folder
from analysis.findings.values import Json
from analysis.views.plots import plots
from analysis.views.sections import tables


def save_tables(report: Json, folder: Path) -> None:
    """Each as Markdown, LaTeX and CSV, with the methods paragraph beside them."""
    files = {"methods.txt": report["methods"] + "\n"}
    for table in tables(report):
        files[f"{table.name}.md"], files[f"{table.name}.tex"] = table.as_markdown(), table.as_latex()
        files[f"{table.name}.csv"] = table.as_csv()
    write_folder(folder, {name: text.encode() for name, text in files.items()})


def save_plots(report: Json, folder: Path) -> None:
    """Each as SVG and PDF."""
    write_folder(
        folder, {f"{plot.name}.{form}": plot.as_bytes(form) for plot in plots(report) for form in ("svg", "pdf")}
    )
