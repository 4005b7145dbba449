import csv
from pathlib import Path

import pytest
from conftest import run, run_json
from distributed import LocalCluster

GRID = (Path(__file__).parents[1] / "examples" / "grid.toml").read_text()
QUICK = ("--repeats", 2, "--dialogues", 12)


@pytest.fixture
def grid(tmp_path):
    (tmp_path / "grid.toml").write_text(GRID.replace('policy = "tuned"', 'policy = "tuned"\nname = "=<b>rules"'))
    return tmp_path / "grid.toml"


@pytest.mark.parametrize(
    ("name", "figures"), [("thesis", [*(f"4.{n}" for n in range(2, 13)), "4.17"]), ("automata", ["5", "6"])]
)
def test_a_papers_figures_are_all_there(tmp_path, name, figures):
    assert run("experiment", name, "--repeats", 2, "--dialogues", 2, "--out", tmp_path).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert list(dict.fromkeys(row["figure"] for row in rows)) == [f"Figure {number}" for number in figures]
    assert all(float(row["low"]) <= float(row["mean"]) <= float(row["high"]) for row in rows)
    assert (tmp_path / "results.html").read_text().count("<svg") == len(figures)


def test_a_grid_resumes_and_gives_the_same_results_anywhere(grid, tmp_path):
    command = ("experiment", grid, *QUICK, "--out", tmp_path / "here.html")
    whole = run_json(*command)
    assert {point["series"] for point in whole} == {
        "gpsarsa-thesis, sigma_k = 1",
        "gpsarsa-thesis, sigma_k = 5",
        "=<b>rules",
    }
    assert "<b>rules" not in (tmp_path / "here.html").read_text()
    assert ",'=<b>rules," in (tmp_path / "here.csv").read_text()
    table = (tmp_path / "here.csv").read_text()

    for path in sorted((tmp_path / "here.runs").iterdir())[:5]:
        path.unlink()
    assert run(*command, "--processes", 1).stderr.startswith("5 runs to do")
    assert (tmp_path / "here.csv").read_text() == table

    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        there = ("--out", tmp_path / "there.html", "--scheduler", cluster.scheduler_address)
        assert run_json("experiment", grid, *QUICK, *there) == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("sigma_k", "sigmak"), "arm 1: the settings of gpsarsa-thesis: sigmak is not a key"),
        (("[1, 5]", "[1, 1]"), "two arms are called"),
        (("[1, 5]", "[]"), "sweeps an empty list"),
        (("[1, 5]", str([*range(1, 201)])), "over 200 policies"),
        (("0.15, 0.3", "15, 30"), "error_rates[1] cannot be 15"),
        (("repeats", "repeat"), "Did you mean 'repeats'?"),
    ],
)
def test_a_mistake_in_a_grid_is_explained(grid, change, message):
    grid.write_text(GRID.replace(*change))
    result = run("experiment", grid)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
