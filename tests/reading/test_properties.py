"""A random table, written in a random dialect, reads back the same."""

import csv
import datetime as dt
import io
import random

import pandas as pd
import pytest

from downslope.errors import InputError
from downslope.reading import ReadOptions, load_table, read_table, type_frame

NAMES = ["größe", "Temp (°C)", "unit price", "a,b", "city", "when", "x1", "Total"]
LABELS = ["Zürich", "São Paulo", "None", "a, b", 'say "hi"', "x;y", "red", "Not sure"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M", "%B %d, %Y"]


def random_table(rng, rows):
    """The first row settles any ambiguity, and the first column has no blanks."""
    makers = {
        "real": (1234.5, lambda: round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 7), rng.randint(0, 4))),
        "whole": (7, lambda: rng.randint(-50, 50)),
        "date": (
            dt.datetime(2021, 3, 25),
            lambda: dt.datetime(2020, 1, 1) + dt.timedelta(rng.randrange(999)),
        ),
        "label": ("red", lambda: rng.choice(LABELS)),
    }
    kinds = ["real", *rng.choices(list(makers), k=rng.randint(1, 5))]
    table = {}
    for name, kind in zip(rng.sample(NAMES, len(kinds)), kinds, strict=True):
        first, make = makers[kind]
        table[name] = [first, *(None if table and rng.random() < 0.1 else make() for _ in range(rows - 1))]
    return dict(rng.sample(list(table.items()), len(table)))


def random_dialect(rng, table, amounts):
    separator, decimal = rng.choice(",;\t| "), rng.choice(".,")
    thousands = rng.choice(["", "", "\xa0", "," if decimal == "." else "."])
    date_format, blank = rng.choice(DATE_FORMATS), rng.choice(["NA", "?"] + [""] * 2 * (separator != " "))

    def spell(cell, amount):
        if cell is None:
            return blank
        if isinstance(cell, dt.datetime):
            return cell.strftime(date_format)
        if isinstance(cell, str):
            return cell + rng.choice(["", " "])
        return amount.format(f"{cell:,}".translate({ord(","): thousands, ord("."): decimal}))

    rows = [list(map(spell, row, amounts)) for row in zip(*table.values(), strict=True)]
    header = list(table)
    for clutter in ([], header):
        if rng.random() < 0.25:
            rows.insert(rng.randrange(1, len(rows)), clutter)
    top = rng.choice([[], [], [["Monthly report"]], [["Export of 2024-05-01"], []]])
    bottom = rng.choice([[], [], [[], []], [[], ["Source: our own records"]]])
    padding = [""] * rng.choice([0, 0, 2]) * (separator != " ")
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(row + padding for row in [*top, header, *rows, *bottom])
    options = ReadOptions(decimal=decimal, date_order="mdy" if date_format.startswith("%m") else "dmy")
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), options


def check_round_trip(seed, rows, save, cells):
    rng = random.Random(seed)
    table = random_table(rng, rng.randint(*rows))
    amounts = [rng.choice(["{}", "{}", "{}", "${}", "{} €", "{}%", "{} kg"]) for _ in table]
    path = save(random_dialect(rng, table, amounts)[0])
    read = load_table(path)
    assert cells(read) == table
    assert len(read.as_written()) == len(read.frame)
    assert type_frame(read.frame).columns == read.columns
    assert cells(load_table(path, known=read.columns)) == table

    # Another dialect reads the same, or else asks for the options with which it does.
    content, options = random_dialect(rng, table, amounts)
    unaided = load_table(save(content), known=read.columns, needed=())
    assert all(name in unaided.ambiguous or values == table[name] for name, values in cells(unaided).items())
    assert cells(load_table(save(content), options, known=read.columns)) == table


@pytest.mark.parametrize("seed", range(80))
def test_small_files(seed, save, cells):
    check_round_trip(seed, (3, 40), save, cells)


@pytest.mark.usefixtures("short_head")
@pytest.mark.parametrize("seed", range(30))
def test_large_files(seed, save, cells):
    check_round_trip(seed, (150, 200), save, cells)


@pytest.mark.usefixtures("short_head")
@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("5;6", "1.234;2,5", [1234, 2.5]),
        ("0,5;6", "1.234,5;1.234", [1234.5, 1234]),
        ("5;6.5", "NA;NA", [None, None]),
        ("5;6.5", "<1;inf", [None, None]),
        ("5;6.5", "12345678901234567;1", [12345678901234567, 1]),
        ("5.5;a", "1;Köln", [1, "Köln"]),
    ],
)
def test_a_surprise_far_down_a_large_file(save, cells, usual, last, expected):
    table = load_table(save("a;b\n" + f"{usual}\n" * 600 + last, "cp1252"))
    assert len(table.frame) == 601
    assert [values[-1] for values in cells(table).values()] == expected


@pytest.mark.usefixtures("short_head")
@pytest.mark.parametrize(
    ("separator", "last", "message"), [(",", "1,2,3,4", "Row 603 .* more than"), (" ", "1 2", "row 603")]
)
def test_a_ragged_row_far_down_a_large_file(save, separator, last, message):
    with pytest.raises(InputError, match=message):
        load_table(save(("Title\na,b,c\n" + "1,2,3\n" * 600).replace(",", separator) + last))


def test_a_clean_file_reads_as_pandas_reads_it(tmp_path):
    rng = random.Random(0)
    frame = pd.DataFrame({name: [rng.gauss(0, 1) for _ in range(6000)] for name in "abc"})
    frame.to_csv(tmp_path / "clean.csv", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "clean.csv"), pd.read_csv(tmp_path / "clean.csv"))
