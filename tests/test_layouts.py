"""Every line is accounted for: as an event, a row left out, a title, header or comment."""

import json
import re
import warnings
from collections import Counter
from datetime import date, datetime, time, timedelta
from unittest.mock import patch

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import mipp_teach as mt
from mipp_teach.io.reader import glimpse

pytestmark = pytest.mark.filterwarnings("error")
H = "source,target,time\n"
FIRST_THREE = {"source": 0, "target": 1, "time": 2}


def triples(events):
    return list(events.to_frame()[["source", "target", "time"]].itertuples(index=False, name=None))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "log.txt").write_bytes(text.encode())
        return mt.read_events(path, **options)

    return read


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


NAME = st.sampled_from(["ann", "bo", "007", "7", "#jazz", "Smith, J", 'a "b"', "Zoë", "x;y|z"])
NOTE = st.sampled_from(["", "fine", '5" disk', "two\nlines", "a, b; c"])
LINE = st.sampled_from(
    ["event"] * 6 + ["blank", "comment", "header", "no source", "no target", "no time", "note"]
)


@st.composite
def tables(draw):
    """A table as (kind, cells) for each row, with the events in it and the way to ask for them."""
    roles = draw(st.permutations(["source", "target", "time", "note"]))
    form = draw(st.sampled_from(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%d %b %Y", "number"]))
    has_header, by_name = draw(st.sampled_from([(True, True), (True, False), (False, False)]))
    above = [("title", ["Log"]), ("comment", "% 3 3 3"), ("comment", '# a "b'), ("blank", [])]
    rows = draw(st.lists(st.sampled_from(above), max_size=3)) + [("header", roles)] * has_header
    kinds = [*draw(st.lists(LINE, max_size=2)), "event", *draw(st.lists(LINE, max_size=8)), "event"]
    events = []
    for k, kind in enumerate(kinds):
        when = k + 0.5 if form == "number" else datetime(2024, 1, k + 1)
        cells = {"source": draw(NAME), "target": draw(NAME), "note": draw(NOTE)}
        cells["time"] = str(when) if form == "number" else when.strftime(form)
        if kind == "event":
            events.append((cells["source"], cells["target"], when))
        elif kind.startswith("no "):
            cells[kind[3:]] = None
        elif kind == "note" and (events or has_header):
            kind, cells = "no source", dict.fromkeys(roles) | {"note": "checked"}
        elif kind == "header" and has_header:
            cells = {role: role for role in roles}
        else:
            rows.append(("comment", "# checked") if kind == "comment" else ("blank", []))
            continue
        rows.append((kind, [cells[role] for role in roles]))
    return rows, events, {} if by_name else {role: roles.index(role) for role in FIRST_THREE}


def assert_accounted_for(path, options, events, kinds):
    """`kinds` maps the number of each row to what it is."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        got = mt.read_events(path, **options)
    left_out = {number: kind for number, kind in kinds.items() if kind.startswith("no ")}
    assert triples(got) == events
    assert ({} if got.left_out is None else got.left_out.reason.to_dict()) == left_out
    assert [str(w.message)[:8] for w in caught] == ["Left out"] * bool(left_out)
    counts = Counter(kinds.values())
    counts["header"] -= 1
    skipped = re.findall(r"(\d+) (?:repeated )?(title|comment|header)", "".join(got.notes))
    assert {kind: int(n) for n, kind in skipped} == {
        kind: counts[kind] for kind in ("title", "comment", "header") if counts[kind] > 0
    }


@settings(max_examples=120)
@given(
    tables(),
    st.sampled_from([",", ";", "\t", "|", "::", " "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "NULL", "\\N"]),
    st.booleans(),
)
def test_every_line_of_text_is_accounted_for(tmp_path_factory, table, sep, end, null, quote_all):
    def written(cell):
        if cell is None:
            return null or '""' * (sep == " ")
        needs_quotes = sep in cell or '"' in cell or "\n" in cell or not cell
        return '"' + cell.replace('"', '""') + '"' if quote_all or needs_quotes else cell

    rows, events, options = table
    text, kinds = "", {}
    for kind, cells in rows:
        kinds[text.count("\n") + 1] = kind
        text += (cells if isinstance(cells, str) else sep.join(map(written, cells))) + "\n"
    (path := tmp_path_factory.getbasetemp() / "log.txt").write_bytes(
        text.replace("\n", end).encode()
    )
    assert_accounted_for(path, options, events, kinds)


@given(tables())
def test_every_row_of_a_sheet_is_accounted_for(tmp_path_factory, table):
    rows, events, options = table
    cells = [[cells] if isinstance(cells, str) else cells for _, cells in rows]
    path = save_workbook(tmp_path_factory.getbasetemp() / "log.xlsx", log=cells)
    assert_accounted_for(path, options, events, dict(enumerate((kind for kind, _ in rows), 1)))


ZEEK = (
    "#fields\tts\tid\tfrom\tport\tto\tservice\n#types\ttime\tstring\taddr\tport\taddr\tstring\n"
    "5.5\tC1\ta\t4001\tb\thttp\n6.5\tC2\tb\t4002\tc\t-\n#close\t2020-01-01-00-00-00\n"
)
AB_BC = [("a", "b", 5.5), ("b", "c", 6.5)]
MORNING, EVENING = datetime(2024, 1, 31, 8, 30), datetime(2024, 2, 1, 20, 5)
TIMED = [("a", "b", MORNING), ("b", "c", EVENING)]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("% sym weighted\n% 2 3 3\na b 1 5.5\nb c 1 6.5\n", FIRST_THREE | {"time": 3}, AB_BC),
        (ZEEK, {"source": "from", "target": "to", "time": "ts"}, AB_BC),
        (ZEEK, {"source": 2, "target": 4, "time": 0}, AB_BC),
        ("source,target,time,vector\na,b,5.5,0.1,-2,3\nb,c,6.5,0.0,1,1e-3\n", {}, AB_BC),
        ("# notice\n" * 150 + H + "a,b,5.5\nb,c,6.5\n", {}, AB_BC),
        (
            "a,b,@240131T0830\nb,c,@240201T2005\n",
            FIRST_THREE | {"time_format": "@%y%m%dT%H%M"},
            TIMED,
        ),
        ("a::b::4::5.5\nb::c::1::6.5\n", FIRST_THREE | {"time": 3}, AB_BC),
        ("source<>target<>time\na<>b<>5.5\nb<>c<>6.5\n", {"sep": "<>"}, AB_BC),
        ("  source  target time\n  a   b   5.5 \n  b   c   6.5\n", {}, AB_BC),
        ("a\tb 5.5\nb c\t6.5\n", FIRST_THREE, AB_BC),
        (H + "a,b,5.5\n\ufeff" + H + "b,c,6.5\n", {}, AB_BC),
        (
            f'source,target,time,note\na,b,5.5,"{"x" * 2_000_000}"\nb,c,6.5,{"y" * 200_000}\n',
            {},
            AB_BC,
        ),
        ("a b 2024-01-31 08:30\nb c 2024-02-01 20:05\n", FIRST_THREE, TIMED),
        ("a b 31 Jan 2024 8:30 AM\nb c 1 Feb 2024 8:05 PM\n", FIRST_THREE, TIMED),
        ("time source target\n2024-01-31 08:30 a b\n2024-02-01 20:05 b c\n", {}, TIMED),
        (
            "2024-01-31 08:30 a b\n2024-02-01 20:05 b c\n",
            {"source": 2, "target": 3, "time": 0},
            TIMED,
        ),
        (
            "source,target,d,c\na,b,31/1/2024,8:30\nb,c,1/2/2024,8:05 pm\n",
            {"time": ("d", "c")},
            TIMED,
        ),
        ("a b 20240131 08:30:00\nb c 20240201 20:05:00\n", FIRST_THREE | {"time": (2, 3)}, TIMED),
        (
            "a,b,240131,830\nb,c,240201,2005\n",
            FIRST_THREE | {"time": (2, 3), "time_format": "%y%m%d %H%M"},
            TIMED,
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_layouts_that_people_have(read, text, options, expected):
    assert triples(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "options", "row", "reason"),
    [
        ('"source","target","time"\n"a","b",5.5\n"b",NA,6\n"b","c",6.5\n', {}, 3, "no target"),
        (H + "a,b,5.5\nNULL,b,6\nb,c,6.5\n", {}, 3, "no source"),
        (H + "a, b, 5.5\nb, NULL, 6\nb, c, 6.5\n", {}, 3, "no target"),
        (H + "a,b,5.5\nb,  NULL  ,6\nb,c,6.5\n", {}, 3, "no target"),
        (H + "a,b,5.5\nb,#REF!,6\nb,c,6.5\n", {}, 3, "no target"),
        ("source target time n\na b 5.5 1\nb  6 1\nb c 6.5 1\n", {}, 3, "no target"),
        (H + "a,b,5.5\n # x,y,6\nb,c,6.5\n", {}, 3, "a comment mark"),
        ("x,y,NA\na,b,5.5\nb,c,6.5\n", FIRST_THREE, 1, "no time"),
        ("x,y,1\n" + H + "a,b,5.5\nb,c,6.5\n", {}, 1, "a place above the header"),
        (H + "a,b,5.5\n# x,y,6\nb,c,6.5\n", {}, 3, "a comment mark"),
        ("time,source,target\n5.5,a,b\n6.5,b,c\n(2 rows)\n", {}, 4, "no source"),
    ],
)
def test_rows_that_are_left_out(read, text, options, row, reason):
    with pytest.warns(match=f"1 of 3 rows: 1 with {reason}"):
        events = read(text, **options)
    assert triples(events) == AB_BC and events.left_out.reason.to_dict() == {row: reason}


def test_missing_values_are_told_from_names(read):
    assert list(read(H + '"NULL",Nil,1\nNA,"Smith, J",2\n').nodes) == [
        "NA",
        "NULL",
        "Nil",
        "Smith, J",
    ]
    assert list(read('"source","target","time"\n"NA","ZA",1\n').nodes) == ["NA", "ZA"]
    with pytest.warns(match="1 with no layer"):
        read("#unset_field\t-\n" + ZEEK, source="from", target="to", time="ts", layer="service")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (H + "a,b,1\nsource,target,layer,time\nb,a,x,2\n", {}, "row 3.*another table"),
        (H + "a,b,1\ntime,source,target\n2,b,a\n", {}, "another header.*in row 3"),
        (H + "a,b,1\nb,c,2\nTotal,2,3\nTotal,4,6\n", {}, "'Total' in row 4.*totals"),
        (H + "a,b,1\nSubtotal,1,1\nb,c,2\n", {}, "'Subtotal' in row 3.*totals"),
        (H + "1,2,1\nTotal:,2,1\n2,3,2\n", {}, "'Total:' in row 3.*totals"),
        (
            'source,target,time,n\na,b,2 May 2024,"hi\nb,c,3 May 2024,x\nc,a,4 May 2024,12"\n',
            {},
            "row 2, where a stray",
        ),
        ("id,source,target,time\n1,a,b,1\nTotal,1,1,1\n", {}, "'Total' in row 3 of column 'id'"),
        ("a,b,soon\na,b,1\nb,a,2\n", FIRST_THREE, "'soon' in row 1"),
        ("1,a,b\n2,Smith, J,b\n3,b,a\n", {"source": 1, "target": 2, "time": 0}, "field 4 of row 2"),
        ('"source","target","time","w"\n"1",5,6,7,0.5\n"2",6,5,8,0.5\n', {}, "field 5 of row 2"),
        ('{"source": 1, "target": 2, "time": 3}\n\n{"source": 1,\n', {}, "in row 3"),
        ('{"source": 1, "target": 2, "time": 3}\n[1, 2, 3]\n', {}, "JSON object.*row 2"),
    ],
)
def test_what_cannot_be_accounted_for_is_named(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_json(read):
    rows = [{"from": {"id": 2**60 + 1}, "to": "007", "at": 5.5}, {"from": {"id": "b"}, "at": 6}]
    for text in "\n".join(map(json.dumps, rows)), json.dumps(rows, indent=1):
        with pytest.warns(match="1 with no target"):
            events = read(text, source="from.id", target="to", time="at")
        assert triples(events) == [(str(2**60 + 1), "007", 5.5)] and list(
            events.left_out.index
        ) == [2]


HEADER = list(FIRST_THREE)


@pytest.mark.parametrize("header", [[], [HEADER]], ids=["continued", "with its own header"])
def test_no_sheet_of_events_is_passed_over(tmp_path, header):
    people = [["id", "name", "age"], ["a", "Ann", 31]]
    sheets = {"one": [HEADER, AB_BC[0]], "people": people, "two": [*header, AB_BC[1]]}
    path = save_workbook(tmp_path / "log.xlsx", **sheets)
    with pytest.raises(ValueError, match=r"sheet=\['one', 'two'\]"):
        mt.read_events(path)
    assert triples(mt.read_events(path, sheet=["one", "two"])) == AB_BC
    assert triples(mt.read_events(path, sheet="one")) == AB_BC[:1]
    del sheets["two"]
    assert "no such events: 'people'" in repr(mt.read_events(save_workbook(path, **sheets)))


def test_a_cell_far_from_the_rest(tmp_path):
    book = openpyxl.load_workbook(
        path := save_workbook(tmp_path / "log.xlsx", log=[HEADER, *AB_BC])
    )
    book["log"]["Z400000"] = "x"
    book.save(path)
    with pytest.warns(match="1 with no source"):
        events = mt.read_events(path)
    assert triples(events) == AB_BC and list(events.left_out.index) == [400_000]


def test_serial_dates_from_an_old_mac(tmp_path):
    path = save_workbook(tmp_path / "log.xlsx", log=[HEADER, ["a", "b", 1.5]])
    book = openpyxl.load_workbook(path)
    book.epoch = CALENDAR_MAC_1904
    book.save(path)
    assert mt.read_events(path, unit="excel").time[0] == datetime(1904, 1, 2, 12)


def test_cells_that_hold_a_clock_or_a_duration(tmp_path):
    rows = [
        ["source", "target", "day", "clock", "elapsed"],
        ["a", "b", date(2024, 1, 31), time(8, 30), timedelta(seconds=1.5)],
        ["b", "c", date(2024, 2, 1), time(20, 5), timedelta(hours=26)],
    ]
    path = save_workbook(tmp_path / "log.xlsx", log=rows)
    assert list(mt.read_events(path, time="clock").time) == [30_600, 72_300]
    assert list(mt.read_events(path, time="elapsed").time) == [1.5, 93_600]
    assert triples(mt.read_events(path, time=("day", "clock"))) == TIMED
    assert "time=('day', 'clock')" in repr(mt.read_events(path, time="day"))


def test_folders_of_parquet_keep_their_first_zeros(tmp_path):
    table = pd.DataFrame({"source": "a", "target": "b", "time": 1, "layer": ["07", "7"]})
    table.to_parquet(tmp_path / "log", partition_cols=["layer"])
    assert list(mt.read_events(tmp_path / "log").layers) == ["07", "7"]


@pytest.mark.parametrize(
    "above", ["Contacts of 2013", "// made 2024 by me", "%3 3 3", "#Nodes 3 4"]
)
def test_words_above_numbered_nodes_are_no_event(read, above):
    with pytest.warns(match="1 with a place above the header"):
        events = read(f"{above}\n" + "1 2 5\n" * 20, **FIRST_THREE)
    assert triples(events) == [("1", "2", 5)] * 20
    assert len(read("root 1 0\n" + "1 2 5\n" * 20, **FIRST_THREE)) == 21


def test_a_header_of_digits_is_not_mistaken_for_later_events(read):
    events = read("0,1,2\n5,6,7\n0,1,2\n1,0,2\n", **FIRST_THREE)
    assert triples(events) == [("5", "6", 7), ("0", "1", 2), ("1", "0", 2)]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("# Directed graph\n# SRC\tDST\tTS\n1\t2\t5\n", ["SRC", "DST", "TS"]),
        ("% sym weighted\n1 2 5\n", [0, 1, 2]),
        ("Log\n,from,to,at\n0,a,b,5\n", ["", "from", "to", "at"]),
        ("at from to\n2024-01-31 08:30 a b\n", ["at", "", "from", "to"]),
        (ZEEK, ["ts", "id", "from", "port", "to", "service"]),
    ],
)
def test_a_glimpse_shows_the_header(tmp_path, text, header):
    (path := tmp_path / "log.txt").write_text(text)
    assert list(glimpse(path)[""].columns) == header


CELL = st.sampled_from(
    ["a", "b", "1", "", " a", '"a"', ' "a"', '""', "NULL", '"NULL"', "# a", "#a"]
)
ODD_LINE = st.sampled_from(["", " ", ",,,", ",,,note", "source,target,time,note", "a,b,1,x,y"])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(CELL, CELL, st.sampled_from(["1", ""]), CELL).map(",".join) | ODD_LINE),
    st.sampled_from([",", "\t", " ", "::"]),
)
def test_the_fast_parser_changes_no_answer(tmp_path_factory, lines, sep):
    text = "\n".join(["source,target,time,note", "a,b,1,x", *lines]).replace(",", sep)
    (path := tmp_path_factory.getbasetemp() / "log.txt").write_text(text)

    def outcome():
        try:
            with warnings.catch_warnings(action="ignore"):
                events = mt.read_events(path, sep=sep)
        except ValueError as error:
            return str(error).split(";")[0]
        left_out = None if events.left_out is None else events.left_out.reason.to_dict()
        return triples(events), left_out, events.notes

    with patch("mipp_teach.io._reading.text.parse_plain", return_value=None):
        row_by_row = outcome()
    assert outcome() == row_by_row


TIME_FIRST = {"time": 0, "source": 1, "target": 2}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("source,target,time,n\na,b,1,2\nb,3,1\nc,a,4,1\n", {}, "row 3, which has 3 fields"),
        ("source,target,time,n\n1,2,500,1\n2,510,1\n2,1,520,3\n", {}, "row 3, which has 3"),
        ("time,source,target,by\n1,a,b,mail\n2,b,mail\n3,b,a,chat\n", {}, "row 3, which has 3"),
        ("id,source,target,time,n\n1,a,b,5,1\nb,c,6,1\n", {}, "row 3, which has 4"),
        ("time,source,target,x\n1,a,b,\n2,Smith, J,b,\n3,b,a,\n", {}, "row 3, which has 5"),
        ("a b 15\nb Terminal 5 16\nb a 17\n", FIRST_THREE, "row 2.*a space"),
        ("a b 1\nb Room 2 3\nb a 4\n", FIRST_THREE, "row 2.*a space"),
        ("a b 1 1\nNew York b 2 1\nb a 4 1\n", FIRST_THREE, "row 2.*a space"),
        ("1 a New York\n2 b San Jose\n3 a Boston\n", TIME_FIRST, "row 3.*a space"),
        ("id,source,target,time\n1,a,b,1\nSubtotal,1,1,1\n2,b,a,2\n", {}, "'Subtotal' in row 3"),
        ("source,target,time,x\na,b,1,p\na,b,1,SUBTOTAL:\nb,a,2,q\n", {}, "row 3 of column 'x'"),
        ("source,target,time,x\n1,2,1,\n1,2,1,Total\n2,1,2,\n", {}, "row 3 of column 'x'"),
        ("m,source,target,time\nMay,1,2,1\nTotal,1,2,1\n", {}, "'Total' in row 3"),
        ("m,source,target,time\nMay,1,2,1\nSum,9,8,1\nJune,2,1,2\n", {}, "'Sum' in row 3"),
    ],
)
def test_a_row_that_does_not_fit_the_others_is_named(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,time,note\na,b,5.5,fine\nb,c,6.5\n", {}),
        ("source,target,time,n\na,b,5.5\nb,c,6.5,2\n", {}),
        ("time,source,target,n\n5.5,a,b,1\n6.5,b,c\n", {}),
        ("source,target,time\na,b,5.5\nb,c,6.5,,\n", {}),
        ("a b 5.5\nb c 6.5 see you at 8\n", FIRST_THREE),
        ("source,target,time,firm\na,b,5.5,Shell\nb,c,6.5,Total\n", {}),
        ("source,target,time,note\na,b,5.5,in total\nb,c,6.5,\n", {}),
        ('source,target,note,time\na,b,"say \\"hi\\", twice",5.5\nb,c,"C:\\",6.5\n', {}),
    ],
)
def test_uneven_rows_that_fit_are_events(read, text, options):
    assert triples(read(text, **options)) == AB_BC


def test_a_short_line_that_fits_both_ways_gets_a_warning(read):
    with pytest.warns(match="1 row had more or fewer fields.*: 3"):
        assert triples(read("source,target,time,end\na,b,5.5,7.5\nb,c,6.5\n")) == AB_BC


def test_a_misfit_alone_in_the_last_batch_is_judged_by_the_batch_before(read):
    with patch("mipp_teach.io._reading.rows.ROWS_AT_ONCE", 4), pytest.raises(ValueError, match="6"):
        read("source,target,time,n\n" + "a,b,1,2\n" * 4 + "b,3,1\n")


@given(st.lists(st.text('ab" ,', min_size=1).map("x{}".format), min_size=2, max_size=6), st.data())
def test_quotes_escaped_by_a_backslash(tmp_path_factory, names, data):
    sep = data.draw(st.sampled_from([",", "\t", " "]))
    names = [name.strip() for name in names]
    lines = [sep.join(['"' + name.replace('"', '\\"') + '"', '"b"', "1"]) for name in names]
    (path := tmp_path_factory.getbasetemp() / "log.txt").write_text("\n".join(lines))
    with warnings.catch_warnings(action="ignore"):  # of names that differ only in spacing
        events = mt.read_events(path, sep=sep, **FIRST_THREE)
    assert list(events.to_frame().source) == names
