import csv
import datetime as dt
import io
import json

import openpyxl
import pandas as pd
import pytest

from downslope.cli import main
from downslope.errors import InputError
from downslope.reading import ReadOptions, limits, load_table, write_csv


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (
        [],
        ["A title"],
        ["x", "day", "at", "code", "ok"],
        [1.234, dt.date(2024, 1, 2), dt.time(18, 30), "007", True],
        ["2,5", dt.datetime(2024, 3, 4, 12), dt.time(6), 12, False],
        ["<1", None, None, "007", True],
    ):
        sheet.append(row)
    other = book.create_sheet("Other")
    other.append(["z"])
    other.append([5])
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_workbook(workbook, cells):
    table = load_table(workbook)
    assert cells(table) == {
        "x": [1.234, 2.5, None],
        "day": [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 4, 12), None],
        "at": [18.5, 6, None],
        "code": ["007", "12", "007"],
        "ok": ["True", "False", "True"],
    }
    assert table.strays == {"x": ("'<1' in row 6",)}
    assert "above row 3" in table.notes[1].text
    assert table.as_written().iloc[0].tolist() == ["1.234", "2024-01-02", "18:30:00", "007", "True"]


def test_choosing_a_sheet(workbook, cells):
    for sheet in ("other", "3"):
        assert cells(load_table(workbook, ReadOptions(sheet=sheet))) == {"z": [5]}
    with pytest.raises(InputError, match=r"no sheet 'Nope'.*'Data'"):
        load_table(workbook, ReadOptions(sheet="Nope"))


def test_oversized_workbooks_are_refused(workbook, monkeypatch):
    book = openpyxl.load_workbook(workbook)
    book["Data"]["XFD4000"] = 1
    book.save(workbook)
    with pytest.raises(InputError, match="65,536,000 cells"):
        load_table(workbook)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked"):
        load_table(workbook)


def test_parquet(tmp_path, cells):
    pd.DataFrame({"x": [1.234, None], "paid": ["Yes", "yes"], "week": [1, 2]}).set_index("week").to_parquet(
        tmp_path / "table.parquet"
    )
    expected = {"week": [1, 2], "x": [1.234, None], "paid": ["Yes", "Yes"]}
    assert cells(load_table(tmp_path / "table.parquet")) == expected


def test_inspect_reads_standard_input_and_marks_an_ambiguous_column(monkeypatch, capsys):
    text = b"x;day;city\n1,5;01/02/2024;Rome\n-200,0;03/04/2024;\n2,5;05/06/2024;Rome\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert main(["inspect", "-", "--missing", "-200,0", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    x, day, city = result["columns"]
    assert (result["rows"], x["kind"], x["missing"], x["mean"]) == (3, "number", 1, 2)
    assert (day["ambiguous"], city["kind"], city["missing"]) == (True, "category", 1)


def test_inspect_prints_each_column(save, capsys):
    path = save("id,x,day,note,none\n1,2,01/02/2024,\x1b[31mred,\n2,4,03/04/2024,b,\n")
    assert main(["inspect", str(path), "--date-order", "dmy"]) == 0
    out = capsys.readouterr().out
    for words in ("2 rows, 5 columns", "identifier", "2 to 4, mean 3", "2024-02-01 to 2024-04-03", "empty"):
        assert words in out
    assert "\x1b" not in out


def test_written_cells_never_become_formulas(tmp_path, capsys):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-1+cmd|' /C calc'!A0", "＝1"]
    harmless = ["-5", "-1.5e-3", "+2", "-1,234.50", "-$5", "-12%", "-3 kg", "-", "a=b", "007"]
    texts = [*formulas, *harmless, "a\r=1"]
    frame = pd.DataFrame({"=name": texts, "level": pd.Categorical(texts), "number": -1.5})
    write_csv(frame, tmp_path / "out.csv")
    write_csv(frame, None)
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert written == capsys.readouterr().out
    header, *rows = csv.reader(io.StringIO(written, newline=""))
    assert header == ["'=name", "level", "number"]
    expected = [*("'" + text for text in formulas), *harmless, "a\r\n=1"]
    assert rows == [[text, text, "-1.5"] for text in expected]
