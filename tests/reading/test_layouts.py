import gzip

import pytest

from downslope.errors import InputError
from downslope.reading import load_table

CLEAN = {"x": [1, 3, 5], "y": [2.5, 4, 6]}


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2.5\n3,4\n5,6",
        "x;y\r\n1;2,5\r\n3;4\r\n5;6\r\n",
        "x\ty\r1\t2.5\r3\t4\r5\t6\r",
        " x   y\n 1 \t2.5\n 3   4 \n\n 5   6\n",
        "x y\n1 2,5\n3 4\n5 6\n",
        '"x", "y"\n"1", "2,5"\n"3", "4"\n"5", "6"\n',
        "sep=;\nx;y\n1;2.5\n3;4\n5;6\n",
        "My long title\nx y\n1 2.5\n3 4\n5 6\nEnd of report\n",
        'Sales, by week\n\n x ,y \n1,2.5\n,\n3,4\n5,6\n\nSource: the "books", 2024\n',
        '"A title\non two lines"\nx,y\n1,2.5\n3,4\n5,6\n(3 rows)\n',
        "Station,North\nAltitude,120\n\nx,y\n1,2.5\n3,4\n5,6\n",
        "# made by a logger, v2\n# at noon\nx,y\n1,2.5\n3,4\n5,6\n",
        ",,,\n,x,y,\n,1,2.5,\n,3,4,\n,5,6,\n,,,\n",
        "x,y\n1,2.5,\n3,4,\n5,6,\n",
        "x,y\ns,m\n1,2.5\n3,4\n5,6\n",
        "North\nx,y\n1,2.5\n\nSouth\nx,y\n3,4\n5,6\n",
        "x,y\n1,2.5\n3,4\n5,6\nTotal,12.5\n",
        "| x | y |\n|---|---|\n| 1 | 2.5 |\n| 3 | 4 |\n| 5 | 6 |\n",
        "\n" * 150 + "x,y\n1,2.5\n3,4\n5,6\n",
    ],
)
def test_a_saved_file_reads_like_a_clean_one(load, cells, text):
    table = load(text)
    assert cells(table) == CLEAN
    assert not table.findings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4\n", {"column_1": [1, 3], "column_2": [2, 4]}),
        ("1,5;a\n?;b\n", {"column_1": [1.5, None], "column_2": ["a", "b"]}),
        ("x,y\nx,w\nz,y\n", {"column_1": ["x", "x", "z"], "column_2": ["y", "w", "y"]}),
        ("a,b\nx,y\nz,y\n", {"a": ["x", "z"], "b": ["y", "y"]}),
        ("v\n1,5\n2,25\n", {"v": [1.5, 2.25]}),
        ("city\nNew York\nRome\nLa Paz\n", {"city": ["New York", "Rome", "La Paz"]}),
        ("land,2019,2020\nX,1,2\nY,4,5\n", {"land": ["X", "Y"], "2019": [1, 4], "2020": [2, 5]}),
        (",a\n0,5\n1,6\n", {"Unnamed: 0": [0, 1], "a": [5, 6]}),
        (
            '"a"  "b"\n"p" 2 3\n"q" 4 5\n"r" 6 7\n',
            {"Unnamed: 0": list("pqr"), "a": [2, 4, 6], "b": [3, 5, 7]},
        ),
        ("a,a,a.1\n1,2,3\n", {"a": [1], "a.2": [2], "a.1": [3]}),
    ],
)
def test_headers(load, cells, text, expected):
    assert cells(load(text)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "1,2\nNA,NA\n3,\n",
        "Ann,1\nBob,2\nCy Young,\n",
        "Ann,1\nBob,2\n\nCy,\n",
        "Ann,absent\nBob,2\nCy,3\n",
        "Total,1\nShell,2\nTotal,3\n",
        "Pixel,1\nGalaxy,2\nNote 10,3\n",
        "#1,1\n#2,2\n#3,\n",
    ],
)
def test_rows_of_data_are_never_taken_for_clutter(load, body):
    table = load("a,b\n" + body)
    assert table.frame.shape == (3, 2)
    assert list(table.frame) == ["a", "b"]


def test_options_overrule_the_guesses(load, cells):
    assert cells(load("10,20\n1,2\n", header=True)) == {"10": [1], "20": [2]}
    assert cells(load("a,b\nx,y\n", header="no")) == {"column_1": ["a", "x"], "column_2": ["b", "y"]}
    assert cells(load("a~b\n1~2\n", separator="~")) == {"a": [1], "b": [2]}
    assert cells(load("имя,b\nЯн,2\n".encode("cp1251"), encoding="cp1251")) == {"имя": ["Ян"], "b": [2]}


def test_what_is_left_out_is_noted(load):
    notes = " ".join(map(str, load("Sales\nx,y\n1,2\n\nx,y\n3,4\n5,6\nTotal,12\n").notes))
    for words in (
        "'Sales'",
        "1 empty row",
        "header in row 5",
        "row 8, which sums up the rows above: 'Total 12'",
    ):
        assert words in notes


def test_a_file_cut_short_gets_a_finding(load):
    [finding] = load("a,b,c\n1,2,3\n4,5,6\n7,8").findings
    assert finding.kind == "short_rows"
    assert "row 4" in finding.message


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows of data"),
        ("a,b,c\n1,2,3\n4,5,6,7\n7,8,9\n", {}, "Row 3 .* more than the 3 cells"),
        ("a b c\n1 2 3\n4 5\n7 8 9\n", {}, "too few cells in row 3"),
        ('a,b\n1,"x\n2,y\n', {}, "Row 2 .* quote"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], {}, "Cannot read .* ended before"),
        (b"PK\x03\x04junk", {}, "not a zip file"),
        (b"PAR1\x15junk", {}, "as Parquet"),
        ("a\n1\n", {"encoding": "nope"}, "--encoding nope"),
        ("a\n1\n", {"sheet": "2"}, "not a workbook"),
        ("a\n1\n", {"separator": "::"}, "one character"),
        ("a\n1\n", {"decimal": "x"}, "decimal must be"),
        (",".join(["1"] * 20_001), {}, "20,001 columns"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_files_are_refused_with_the_cause(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_absent_and_oversized_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_table(tmp_path / "absent.csv")
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(3 * 2**30)
    with pytest.raises(InputError, match="too large"):
        load_table(tmp_path / "huge.csv")
