import pandas as pd
import pytest
from pandas import Timestamp

from downslope.errors import DownslopeWarning, InputError
from downslope.reading import find_column, read_table


@pytest.mark.parametrize(
    ("texts", "values", "unit"),
    [
        (["3504.", ".5", "+2", "1e-3", "−4"], [3504, 0.5, 2, 0.001, -4], ""),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567], ""),
        (["1.234,5", "1.234", "2,5E3"], [1234.5, 1234, 2500], ""),
        (["1 234,5", "12\xa0345", "1'000"], [1234.5, 12345, 1000], ""),
        (["$10,300", "-$5", "($7)", "0"], [10300, -5, -7, 0], "$"),
        (["(5.5)", "3-", "１２．５"], [-5.5, -3, 12.5], ""),
        (["12,5 €", "3 €"], [12.5, 3], "€"),
        (["12%", "7.5 %"], [12, 7.5], "%"),
        (["51,000 mi.", "1,200,000 mi."], [51000, 1200000], "mi."),
        (["21.5°C", "-3°C"], [21.5, -3], "°C"),
        (["18.00.00", "09.30.00", "00.00.36"], [18, 9.5, 0.01], "h:mm"),
        (["6:30 PM", "12:15 am", "18:00"], [18.5, 0.25, 18], "h:mm"),
        (["01", "02", "12"], [1, 2, 12], ""),
        (["1", "NA", "?", "n/a", "None", "-", "#DIV/0!", " "], [1] + [None] * 7, ""),
        (["12345678901234567", "12345678901234568"], [12345678901234567, 12345678901234568], ""),
    ],
)
def test_numbers(column, texts, values, unit):
    table, read = column(*texts)
    assert read == values
    assert (table.column("v").kind, table.column("v").unit, table.findings) == ("number", unit, ())


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-03-04", "2024-01-31"],
        ["2024/3/4", "2024/1/31"],
        ["4/3/2024", "31/01/2024"],
        ["3/4/24", "1/31/24"],
        ["04.03.2024", "31.01.2024"],
        ["4 Mar 2024", "31-Jan-24"],
        ["Monday, March 4th, 2024", "Jan. 31, 2024"],
        ["2024-03-04T02:00:00+02:00", "2024-01-31T00:00Z"],
        ["3/4/2024 12:00 AM", "1/31/2024 0:00:00"],
    ],
)
def test_dates(column, texts):
    assert column(*texts)[1] == [Timestamp(2024, 3, 4), Timestamp(2024, 1, 31)]


def test_an_impossible_date_is_named(column):
    table, values = column("2024-02-28", "2024-02-30", "2024-03-01")
    assert values[1] is None
    assert table.strays == {"v": ("'2024-02-30' in row 3",)}


@pytest.mark.parametrize(
    ("texts", "options", "first"),
    [
        (["01/02/2024", "03/04/2024"], {"date_order": "dmy"}, Timestamp(2024, 2, 1)),
        (["01/02/2024", "03/04/2024"], {"date_order": "mdy"}, Timestamp(2024, 1, 2)),
        (["24-01-05", "24-01-06", "24-01-17"], {"date_order": "ymd"}, Timestamp(2024, 1, 5)),
        (["1,234", "987"], {"decimal": "."}, 1234),
        (["1,234", "987"], {"decimal": ","}, 1.234),
    ],
)
def test_an_ambiguous_column_asks_for_the_option_that_settles_it(column, texts, options, first):
    [option] = options
    with pytest.raises(InputError, match=f"'v' is ambiguous.*--{option.replace('_', '-')}"):
        column(*texts)
    assert column(*texts, **options)[1][0] == first


def test_other_columns_settle_an_ambiguous_one(load, cells):
    assert cells(load("a;b\n1.234;0,5\n"))["a"] == [1234]
    assert cells(load("a;b\n1.234;0.5\n"))["a"] == [1.234]
    assert cells(load("a,b\n01/02/2024,12/25/2024\n"))["a"] == [Timestamp(2024, 1, 2)]
    with pytest.raises(InputError, match="ambiguous"):
        load("a;b\n1.234;5\n")


def test_an_ambiguous_column_that_is_not_needed_stays_as_written(column):
    table, values = column("01/02/2024", "03/04/2024", needed=["k"])
    assert values == ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match="ambiguous"):
        table.require_clean("v")


@pytest.mark.parametrize(
    ("texts", "levels"),
    [
        (["Yes", "yes ", "YES", "Yes", "no", "No", "No"], ("No", "Yes")),
        ([">50K", ">50K.", "<=50K"], ("<=50K", ">50K")),
        (["M", "m", "F", "f"], ("F", "M")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["None", "Some", "N/A", "?"], ("None", "Some")),
        (["NA", "EU", "US"], ("EU", "NA", "US")),
        (["+", "-"], ("+", "-")),
        (["Köln", "Ko\u0308ln", "New  York", "New York"], ("Köln", "New York")),
        (["007", "010", "123"], ("007", "010", "123")),
        (["1st", "2nd", "3rd"], ("1st", "2nd", "3rd")),
    ],
)
def test_labels_whatever_the_row_order(column, texts, levels):
    for order in (texts, texts[::-1]):
        table, _ = column(*order)
        assert table.column("v").levels == levels == tuple(table.frame["v"].cat.categories)


def test_thousands_of_repeated_levels_stay_a_category(column):
    table, _ = column(*[f"model {number % 3000}" for number in range(9000)])
    assert len(table.column("v").levels) == 3000


def test_identifiers(load):
    rows = [f"{n},{n + 1},{n + 1},{7 * n},{n // 2},{n * n},K-{n}x" for n in range(30)]
    table = load("\n".join([",week,Index,customerID,store_id,index,ticket", *rows]))
    found = [column.name for column in table.columns if column.identifier]
    assert found == ["Unnamed: 0", "Index", "customerID", "ticket"]


@pytest.mark.parametrize("stray", ["<1.0", "14.6 9", "5 g", "inf"])
def test_a_stray_cell_is_named_and_leaves_a_column_of_numbers(column, stray):
    table, values = column(*[f"{number % 4} kg" for number in range(15)], stray)
    assert values[-2:] == [2, None]
    assert table.strays == {"v": (f"{stray!r} in row 17",)}
    assert [finding.kind for finding in table.findings] == ["stray_cells"]
    with pytest.raises(InputError, match="in row 17"):
        table.require_clean("V")
    table.require_clean("k")


@pytest.mark.parametrize(
    "texts", [["5 kg", "5 g"] * 10, ["0", "1", "2", "3+"] * 10, [*map(str, range(20)), *["<LOD"] * 30]]
)
def test_numbers_never_become_labels_silently(column, texts):
    table, values = column(*texts)
    assert values == texts
    assert [finding.kind for finding in table.findings] == ["mixed_column"]


def test_a_code_for_missing_is_pointed_out_and_can_be_declared(save):
    path = save("a;b\n" + "".join(f"{n},5;{n * 90}\n" for n in range(20)) + "-200,0;-200\n-200;5\n-200;7\n")
    with pytest.warns(DownslopeWarning, match="--missing -200"):
        assert read_table(path)["a"].min() == -200
    assert read_table(path, missing=-200).isna().sum().tolist() == [3, 1]


@pytest.mark.parametrize("values", [range(-1, 30), range(100), [-1, 1], [-100, -50, 0, 50, 100]])
def test_ordinary_extremes_are_not_called_codes(column, values):
    assert not column(*list(values) * 5)[0].findings


def test_stored_types_are_replayed_on_one_row(load, cells):
    text = "code;size;day;kg;mark\n007;1,5;25/12/2024;5 kg;-9\n1;2;01/01/2024;6 kg;3\nX;3;02/01/2024;7 kg;4\n"
    known = load(text, missing="-9").columns
    table = load(" MARK;Code;day;size;kg\n-9;1;01/02/2024;1.234;8\n", known=known)
    expected = {"MARK": [None], "Code": ["1"], "day": [Timestamp(2024, 2, 1)], "size": [1234], "kg": [8]}
    assert cells(table) == expected
    assert table.column("code").levels == ("007", "1", "X")

    other_dialect = load("code,size,day,kg\nnew,2.5,12/25/2024,8 g\n", known=known, needed=["size", "day"])
    assert cells(other_dialect) == {
        "code": ["new"],
        "size": [2.5],
        "day": [Timestamp(2024, 12, 25)],
        "kg": [None],
    }
    assert other_dialect.strays == {"kg": ("'8 g' in row 2",)}
    with pytest.raises(InputError, match="numbers in kg, except for '8 g'"):
        load("code,kg\n1,8 g\n", known=known)


def test_a_headerless_row_matches_a_headerless_model(load, cells):
    known = load("red,small,1\nblue,large,2\n").columns
    assert cells(load("blue,small\n", known=known)) == {"column_1": ["blue"], "column_2": ["small"]}


def test_cells_as_written(load):
    table = load('Title\nid,price,day\n007,"$10,300",01/02/2024\n\n010,n/a,03/04/2024\n', needed=["price"])
    expected = {"id": ["007", "010"], "price": ["$10,300", "n/a"], "day": ["01/02/2024", "03/04/2024"]}
    pd.testing.assert_frame_equal(table.as_written(), pd.DataFrame(expected), check_dtype=False)


def test_find_column():
    names = ["Price", "price", "Sale Date", "3"]
    found = [find_column(names, wanted) for wanted in ("price", " sale date ", "3", "1")]
    assert found == ["price", "Sale Date", "3", "Price"]
    with pytest.raises(InputError, match="Did you mean 'Sale Date'"):
        find_column(names, "sale_date")
    with pytest.raises(InputError, match="could be any"):
        find_column(names, "PRICE")
