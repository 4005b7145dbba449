"""The report's LaTeX tables, compiled by whichever engines are installed."""

import lzma
import re
import shutil
import subprocess

import pytest
from conftest import ROOT

import analysis
from analysis.views.table import ReportTable

ODD = "τ-bench ≥ 2 🙂 Žluťoučký é\u0301 ½ m² £€¥°±§©®·¿¡ßæÆøØœŒłŁ ą ð « ✓ 東京 Жук Ω \u03a5\u0391 [x] *&%$#_{}~^\\|<>"


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_every_table_compiles_and_stays_on_the_page(tmp_path, engine):
    if not shutil.which(engine):
        pytest.skip(f"needs {engine}")
    (tmp_path / "study.db").write_bytes(lzma.decompress((ROOT / "tests/released/0.1.0/trips/study.db.xz").read_bytes()))
    analysis.save_tables(analysis.report(tmp_path / "study.db", simulations=10), tmp_path)
    for table in (
        ReportTable("odd", ODD, ODD, ["Typed", ODD], [[word, "W" * 200] for word in ODD.split()]),
        ReportTable("wide", "Wide", "", [f"Stage {n}" for n in range(30)], [["100% (96-100)"] * 30] * 3),
        ReportTable("long", "Long", "", ["Condition", "n"], [["baseline", n] for n in range(150)]),
    ):
        (tmp_path / f"{table.name}.tex").write_text(table.as_latex(), encoding="utf-8")
    body = "".join(rf"\input{{{path.name}}}\clearpage" for path in sorted(tmp_path.glob("*.tex")))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = [engine, "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120).stdout.decode(errors="replace")
    assert re.findall(r"^!.*|.*Overfull.*|.*Float too large.*", printed, re.MULTILINE) == []
    assert (tmp_path / "paper.pdf").exists() and "tuned & \\raggedright random" in (
        tmp_path / "simulator.tex"
    ).read_text()
