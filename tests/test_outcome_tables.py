"""Anyone's table of outcomes: which column is which, and what its numbers are."""

import math

import pytest
from conftest import ROOT, run, run_json

from analysis.results.from_csv import read_csvs
from dm import InputError
from dm.files.numbers import NotANumberError, read_numbers

INPUTS = ROOT / "tests" / "inputs"
RATINGS = """Session;Worker ID;turn_id;Model;Rating;Helped;Comment;Comment
s1;ann;1;small;4,5;yes;fine;
s1;ann;2;small;3,5;yes;;
s2;bob;1;small;n/a;no;10 out of 10;
s3;ANN;1;large;5;YES;so so;
"""


@pytest.fixture
def read(tmp_path):
    def results_of(text, primary="", **columns):
        (tmp_path / "outcomes.csv").write_text(text, encoding="utf-8")
        return read_csvs([tmp_path / "outcomes.csv"], columns, primary)

    return results_of


def rates(*arguments):
    conditions = run_json("report", *arguments)["conditions"]
    return {condition["name"]: [stage["success"] for stage in condition["stages"]] for condition in conditions}


def test_a_file_with_no_stage_or_with_its_own_names():
    assert rates(INPUTS / "outcomes-no-stage.csv") == {"a": [1], "b": [0]}
    columns = "--column=dialogue=session_id", "--column=condition=model", "--column=success=correct"
    assert rates(INPUTS / "outcomes-own-names.csv", *columns) == {"a": [1], "b": [0]}


def test_a_report_on_ratings_alone(tmp_path):
    (tmp_path / "ratings.csv").write_text(RATINGS)
    report = run_json("report", tmp_path / "ratings.csv", "--column", "condition=model", "--primary", "rating")
    means = {outcome["name"]: [row["mean"] for row in outcome["conditions"]] for outcome in report["outcomes"]}
    assert means == {"Rating": [4, 5], "Helped": [pytest.approx(2 / 3), 1]}


def test_each_column_of_numbers_is_an_outcome(read):
    results = read(RATINGS, condition="model")
    assert [(measure.name, measure.is_rate) for measure in results.measures] == [("Rating", False), ("Helped", True)]
    assert results.everyone["outcome:Rating"].tolist() == pytest.approx([4.5, 3.5, math.nan, 5], nan_ok=True)
    assert (results.everyone["worker"].tolist(), results.has_workers, results.stage_names) == ([0, 0, 1, 0], True, {})

    by_session = read(RATINGS, condition="model", dialogue="session", stars="rating")
    assert by_session.everyone["outcome:stars"].tolist() == pytest.approx([4, math.nan, 5], nan_ok=True)
    assert "their mean" in by_session.notes[0]


def test_only_a_condition_and_an_outcome_are_needed(read, caplog):
    results = read("condition,turns\na,7\na,9\nb,4\nTotal,20")
    assert (list(results.conditions), results.has_workers) == (["a", "b"], False)
    assert results.everyone["worker"].is_unique and "line 5" in caplog.text


def test_a_column_with_a_stray_word_is_named(read):
    text = "condition,success,turns\na,1,7\na,0,about 9\nb,1,4"
    assert "line 3: turns is 'about 9'" in read(text).notes[0]
    with pytest.raises(InputError, match="line 3: turns is 'about 9', which is not a number"):
        read(text, primary="Turns")


def test_a_condition_with_no_rows_for_a_stage_is_not_quietly_scored_zero(read):
    text = "Dialogue ID,condition,stage,success\n1,a,1,1\n1,a,2,1\n2,b,1,"
    with pytest.raises(InputError, match=r"line 4: .* 'b' has no row at all for stage 2"):
        read(text + "1")
    assert read(text + "0").notes == ("No dialogue of b reached stage 2, so each counts as failing it.",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--column condition=NAME"),
        (["condition=modle"], "Did you mean 'model'?"),
        (["condition"], "as in condition=model"),
        (["condition=model", "wroker=worker_id"], "the other columns are dialogue, worker"),
    ],
)
def test_a_wrong_column_is_explained(options, message):
    result = run("report", INPUTS / "outcomes-own-names.csv", *(f"--column={option}" for option in options))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("4,5|4|-0,125|1,250|1.234,5|2.000|1 000,5", [4.5, 4, -0.125, 1.25, 1234.5, 2000, 1000.5]),
        ("4.5|1,250|1,234.5|1.250|2E3|\u22121|45%|$1.20|.5", [4.5, 1250, 1234.5, 1.25, 2000, -1, 45, 1.2, 0.5]),
        ("1.250|1,000,000|\uff14", [1.25, 10**6, 4]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert list(read_numbers(cells.split("|")).values()) == values


@pytest.mark.parametrize("cell", ["1,250", "1,2,3", "inf", "4 or 5", "1_0"])
def test_a_number_is_not_guessed_at(cell):
    with pytest.raises(NotANumberError):
        read_numbers(["3", cell])
