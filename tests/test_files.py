"""Files as people really save them give what a clean one would, or a message. No row is lost without a word."""

import csv
import io
import re
from datetime import time

import openpyxl
import pytest
from conftest import ROOT, run, run_json

from dm import InputError
from dm.files import decode
from dm.files.settings import read_toml
from dm.files.tables import read_tables
from simulator import Scenario
from webchat.platforms.results import IssuedCodes, read_claims
from webchat.study.task_list import TaskList

INPUTS = ROOT / "tests" / "inputs"
CAFES = "Name,Area,Rating\nCafé Zoë,centre,4.5\nBjörk\u2019s,north,3\n"
CODES = {"A1B2C3D4E5": "NM7YVU979F", "ann.lee": "7MYNKCVTRN", "00123456": "P9XUMV4JP9", "zed99887": "JTCVKVWD3J"}
CODES |= {"w1": "ABCDEFGHJK"}


def saved(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in csv.reader(io.StringIO(rows)) if isinstance(rows, str) else rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_text_is_read_in_each_usual_encoding(tmp_path, encoding):
    assert decode("é".encode(encoding)) == "é"
    assert read_toml(saved(tmp_path / "a.toml", 'title = "5 €"\r\n'.encode(encoding))) == {"title": "5 €"}
    (table,) = read_tables(saved(tmp_path / "cafes.csv", CAFES.encode(encoding))).values()
    assert table["Name"] == ["Café Zoë", "Björk\u2019s"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_parse_reads_each_usual_encoding(encoding):
    turns = '{"text": "café near Harlem"}\r\n{"text": "I\u2019m in SoHo"}\r\n'
    printed = run("parse", input=turns.encode(encoding)).stdout
    assert printed == run("parse", input=turns).stdout and printed.count("\n") == 2


def test_valid_utf_8_is_utf_8_whatever_it_says_of_itself():
    text = '<?xml version="1.0" encoding="shift-jis"?> Ã© 传'
    assert decode(text.encode()) == text
    assert decode("Да".encode("cp1251"), "cp1251") == "Да"


def test_a_workbook_is_read_as_its_csv_would_be(tmp_path):
    rows = [["Name", "Area", "Rating"], ["Café Zoë", "centre", 4.5], [], ["Björk\u2019s", "north", 3.0]]
    assert read_tables(workbook(tmp_path / "cafes.xlsx", Sheet1=rows, Sheet2=[])) == read_tables(
        saved(tmp_path / "cafes.csv", CAFES)
    )
    assert list(read_tables(workbook(tmp_path / "two.xlsx", cafes=rows, inns=rows))) == ["cafes", "inns"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((INPUTS / "notes-table.csv").read_text(), "line 5: 'closed' is in a column with no name"),
        ((INPUTS / "commas-table.csv").read_text(), "line 4: '3 Ash St' is in a column with no name"),
        ("Name,Food\nA,Thai\nB,Thai\nC,Thai,shut,in May", "line 4: 'shut'"),
        ("Name,Food,Address" + "\nA,Thai,Flat 2, Ash St, Leeds" * 3, "line 2: 'Ash St'"),
        ("Name,Address,Rating\nA,Flat 2, Ash St,4\nB,Elm St,3\nC,Oak St,5", "line 2: '4'"),
        ('Name,Food\n"A,Thai\nB,Thai\n"C,Thai\nD,Thai\n', "line 2 has a quote that is never closed"),
    ],
)
def test_a_row_that_may_have_slipped_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_tables(saved(tmp_path / "table.csv", text))


def test_each_row_that_is_left_out_of_a_table_is_named(tmp_path, caplog):
    text = f"Exported,4 May\nBy,Ann\n\n{CAFES}Lone,,\nTotal,,7.5\n"
    assert read_tables(saved(tmp_path / "a.csv", text))["a"]["Rating"] == ["4.5", "3"]
    assert all(f"line {line} (" in caplog.text for line in (1, 2, 7, 8))


def test_notes_that_are_scattered_above_and_below_a_table_are_left_out(tmp_path, caplog):
    table = "Name,Area,Rating,Seats,Opened\nAlba,north,4.5,20,2019\nBrio,south,3,,2021\nCora,,4,,\n"
    text = f"Cafes,,,,\nsee,the,,other,sheet\n{table}Source,,,,\n,,kept by,Ann,\n"
    assert read_tables(saved(tmp_path / "a.csv", text))["a"] == read_tables(saved(tmp_path / "b.csv", table))["b"]
    assert all(f"line {line} (" in caplog.text for line in (1, 2, 7, 8))


def test_a_workbook_whose_zip_headers_disagree_is_read_as_excel_reads_it(tmp_path):
    path = workbook(tmp_path / "cafes.xlsx", Sheet1=CAFES)
    clean, data = read_tables(path), bytearray(path.read_bytes())
    for header in re.finditer(b"PK\x03\x04", bytes(data)):
        data[header.start() + 10] ^= 1  # the time in a member's own header
    assert read_tables(saved(path, bytes(data))) == clean


def claims_in(path, **columns):
    visits = [
        {"id": at, "worker": worker, "given": code, "status": "done"} for at, (worker, code) in enumerate(CODES.items())
    ]
    return [(claim.worker, claim.result) for claim in read_claims(path, IssuedCodes(visits), **columns)]


FIVE = [*((worker, "ok") for worker in list(CODES)[:4]), ("nobody77", "wrong")]


@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("notes-results", FIVE),
        ("noheader-results", FIVE),
        ("qualtrics-headers", [("w1", "ok")]),
        ("qualtrics-twice", [("w1", "ok")]),
    ],
)
def test_every_row_of_a_platforms_results_is_a_claim(tmp_path, name, claims, as_workbook):
    path = INPUTS / f"{name}.csv"
    if as_workbook:
        path = workbook(tmp_path / "results.xlsx", About="Ask Ann", Data=path.read_text())
    assert claims_in(path) == claims


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("nobody77,WRONG123\nw1,ABCDEFGHJK", [("nobody77", "wrong"), ("w1", "ok")]),
        ("ann.lee,I lost my code\nw1,ABCDEFGHJK", [("ann.lee", "wrong"), ("w1", "ok")]),
        ("Job 12\nann.lee,\nw1,ABCDEFGHJK", [("ann.lee", "missing"), ("w1", "ok")]),
        ("ABCDEFGHJK\n7MYNKCVTRN", [("", "ok"), ("", "ok")]),
        ("Who,What\nann.lee,7MYNKCVTRN\nw1,ABCDEFGHJK,late,pay anyway", [("ann.lee", "ok"), ("w1", "ok")]),
        ("Worker ID,Code\nann.lee,7MYNKCVTRN,a,b\nw1,ABCDEFGHJK,c,d", [("ann.lee", "ok"), ("w1", "ok")]),
        ("ResponseId,pid,Q1\nResponse ID,pid,Paste your code\nR_1,w1,ABCDEFGHJK", [("w1", "ok")]),
    ],
)
def test_results_with_any_header_or_none(tmp_path, text, claims):
    assert claims_in(saved(tmp_path / "results.csv", text)) == claims


def test_a_code_that_has_slipped_out_of_its_column_is_not_called_wrong(tmp_path):
    with pytest.raises(InputError, match="line 3: 'ABCDEFGHJK' is in a column with no name"):
        claims_in(saved(tmp_path / "results.csv", "worker,town,code\nann.lee,York,7MYNKCVTRN\nw1,Leeds, UK,ABCDEFGHJK"))


@pytest.fixture(scope="module")
def times_in():
    simulation = Scenario(task="staged", level="text").load()

    def read(path):
        (task,) = TaskList(path, simulation.domain, simulation.metadata).read()
        return f"{task.now:%a %H:%M}", *(stage.goal["departure_time"] for stage in task.stages if stage.goal)

    return read


def task_rows(now="Tuesday 8:10", leaves="9:30"):
    header = ["Task", "Now", "From", "To", "Departure time", "Remarks"]
    return [header, ["z", now, "Union Square", "Bronx Zoo", leaves], ["z", "", "SoHo", "Yankee Stadium", time(9)]]


@pytest.mark.parametrize(
    ("now", "leaves"),
    [
        ("Tuesday 8.10 am", "9,30"),
        ("tue 8h10", "9h30"),
        ("8:10 a.m., Tuesday", "9.30 am"),
        ("2026-10-20T08:10:00", "9:30:00 AM"),
        ("20.10.2026 8:10", "\uff19\uff1a\uff13\uff10"),
        ("20 Oct 2026, 8,10", time(9, 30)),
    ],
)
def test_times_in_a_task_list(tmp_path, times_in, now, leaves):
    assert times_in(workbook(tmp_path / "tasks.xlsx", Sheet1=task_rows(now, leaves))) == ("Tue 08:10", "09:30", "09:00")


@pytest.mark.parametrize(
    "cell",
    [{"leaves": text} for text in ("0.375", "0.25", "9.3", "9:30 or 10", "9:30 tomorrow")]
    + [{"now": text} for text in ("Tuesday 8 10 am", "Tuesday 8.1 am", "0.34", "01/02/2026 8:10")],
    ids=str,
)
def test_a_time_that_could_be_misread_is_refused(tmp_path, times_in, cell):
    with pytest.raises(InputError, match=f"line 2: .* is '{next(iter(cell.values()))}'"):
        times_in(workbook(tmp_path / "tasks.xlsx", Sheet1=task_rows(**cell)))


def test_a_spreadsheets_fraction_of_a_day_is_not_midnight(times_in):
    with pytest.raises(InputError, match=r"line 3: departure_time is '0\.375'"):
        times_in(INPUTS / "times-tasks.csv")


def test_outcomes_give_one_report_however_they_were_saved(tmp_path):
    text = (INPUTS / "outcomes-1252.csv").read_text(encoding="cp1252")
    clean = run_json("report", saved(tmp_path / "clean.csv", text))
    assert [condition["name"] for condition in clean["conditions"]] == ["base line", "révisé"]
    book = workbook(tmp_path / "outcomes.xlsx", Notes="condition\nsee Ann", Data=text)
    for path in (INPUTS / "outcomes-1252.csv", INPUTS / "outcomes-utf16.txt", book):
        assert run_json("report", path)["conditions"] == clean["conditions"]
