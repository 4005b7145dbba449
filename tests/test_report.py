import pytest
from conftest import run, run_json

from analysis import Log

CLEAN = """dialogue,worker,condition,stage,success
1,ann,old,1,1
1,ann,old,2,0
2,bob,old,1,0
3,ann,new,1,1
3,ann,new,2,1
4,bob,new,1,1
4,bob,new,2,0
"""


def report_of(tmp_path, text, *options):
    (tmp_path / "outcomes.csv").write_text(text, newline="")
    return run("report", tmp_path / "outcomes.csv", *options)


def test_a_csv_is_reported_with_missing_stages_as_failures(tmp_path):
    (tmp_path / "outcomes.csv").write_text(CLEAN)
    report = run_json("report", tmp_path / "outcomes.csv")
    rates = {c["name"]: [(stage["n"], stage["success"]) for stage in c["stages"]] for c in report["conditions"]}
    assert rates == {"old": [(2, 0.5), (2, 0.0)], "new": [(2, 1.0), (2, 0.5)]}
    assert [(row["control"], row["difference"]) for row in report["comparisons"]] == [("old", 0.5), ("old", 0.5)]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My study;;\n\n" + CLEAN.replace(",", ";") + ";;;;\n",
        CLEAN.replace(",", "\t").replace("dialogue", "Dialogue "),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ", no\n").replace("4,bob,new", "4,BOB,New"),
        CLEAN.replace(",1,", ",1.0,").replace(",0\n", ",0.0\n"),
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_report(tmp_path, saved):
    assert report_of(tmp_path, saved, "--json").stdout == report_of(tmp_path, CLEAN, "--json").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("condition", "arm"), "--column condition=NAME"),
        (CLEAN + "5,cy,new,1,maybe\n", "line 9: success is 'maybe'"),
        (CLEAN + "5,,new,1,1\n", "line 9: worker is empty"),
        (CLEAN + "4,bob,new,2,1\n", "line 9: dialogue '4' has stage 2 twice"),
        (CLEAN.replace("1,ann,old,1", "1,anne,old,1"), "line 3: dialogue '1' has no stage 1"),
        pytest.param(
            CLEAN + "".join(f"9,cy,c{n},1,1\n" for n in range(49)), "line 57: there are over 50 conditions", id="c"
        ),
        pytest.param(CLEAN + "".join(f"9,cy,old,{n},1\n" for n in range(1, 52)), "over 50 stages", id="s"),
        ("", "The header must name"),
    ],
)
def test_a_bad_csv_is_explained(tmp_path, text, message):
    result = report_of(tmp_path, text)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("rows", [0, 1, 2, 5])
def test_a_csv_with_hardly_anything_in_it_still_gets_an_answer(tmp_path, rows):
    text = "".join(CLEAN.replace("bob", "ann").splitlines(keepends=True)[: 1 + rows])
    printed = report_of(tmp_path, text, "--all", "--out", tmp_path / "report.html").stdout
    assert ("With only 1 worker" if rows else "no finished dialogues") in printed


def test_first_tasks_alone_show_a_difference_that_is_only_carried_over(tmp_path):
    rows = ["dialogue,worker,condition,stage,success,position"]
    for worker in range(200):
        first, second = ("old", "new") if worker % 2 else ("new", "old")
        rows += [f"a,{worker},{first},1,{int(worker % 4 < 2)},1", f"b,{worker},{second},1,{int(first == 'old')},2"]
    printed = report_of(tmp_path, "\n".join(rows), "--control", "old").stdout
    assert "“new” did better than “old”" in printed
    assert "On first tasks alone, the difference for “new” is 0 points" in printed


def test_one_stage_is_shown_once_and_still_exported_in_every_table(tmp_path):
    rows = "".join(f"{w},old,{w % 2}\n{w},new,{int(w > 1)}\n" for w in range(30))
    printed = report_of(tmp_path, "worker,condition,success\n" + rows, "--all", "--tables", tmp_path / "t").stdout
    assert printed.split("\n\n")[1].startswith(
        "“new” did better than “old”.\nSuccess at the whole task was 93% against"
    )
    assert printed.count("50% (33-67)") == 1 and "funnel" not in printed and "stage by stage" not in printed
    assert {"success.csv", "funnel.csv", "comparisons.csv"} <= {path.name for path in (tmp_path / "t").iterdir()}


def test_an_interval_that_misses_zero_beside_an_unclear_verdict_is_explained(tmp_path):
    rows = "".join(f"{name},{int(n < wins)}\n" for name, wins in enumerate([18, 26, 18, 18]) for n in range(30))
    assert "only the p-values allow for making 3" in " ".join(
        report_of(tmp_path, "condition,success\n" + rows).stdout.split()
    )


def test_names_stay_text_in_the_html_report(tmp_path):
    report_of(tmp_path, CLEAN.replace("new", "<script>$x$</script>"), "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (page.count("<svg"), "<script" in page, "&lt;script&gt;$x$" in page) == (3, False, True)


def test_a_study_with_no_dialogues_shows_the_simulator_alone(tmp_path, monkeypatch, usual_simulations):
    monkeypatch.setattr("analysis.findings.predictions.MOST", usual_simulations)
    conditions = (f'{{ name = "{name}", policy = "{name}", error_rate = 0.15 }}' for name in ("handcrafted", "gpsarsa"))
    (tmp_path / "study.toml").write_text(f"conditions = [{', '.join(conditions)}]")
    assert "no such log" in run("report", tmp_path).stderr
    run("batch", "new", "first", "--study", tmp_path)
    report = run_json("report", tmp_path, "--out", tmp_path / "report.html")
    assert report["simulator"]["dialogues"] == 250  # a thousand, shared by the learner and three baselines
    for condition in report["conditions"]:
        stage = condition["stages"][0]
        assert (stage["n"], stage["success"]) == (0, None)
        assert stage["simulator"]["low"] > stage["baselines"]["random"]["high"]


def test_a_log_is_never_overwritten_and_a_newer_one_is_refused(tmp_path):
    with Log.for_writing(tmp_path) as log:
        log.insert("_sqlite_migrations", {"migration_set": "crowdstage", "name": "999_future"})
    assert "would overwrite" in run("report", tmp_path, "--out", tmp_path / "study.db").stderr
    assert "newer crowdstage" in run("report", tmp_path).stderr
