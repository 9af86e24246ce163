"""A file as people save it gives the same events as a clean one, or an error that says why not."""

import tracemalloc
import unicodedata
import warnings
import zipfile
from collections import Counter
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt
from mipp_teach._numerics import progress

pytestmark = pytest.mark.filterwarnings("error")

HEADER = ["source", "target", "layer", "time"]
ROWS = [
    ("Zoë", "007", "mail", datetime(2024, 1, 13, 8, 30)),
    ("007", "7", "chat", datetime(2024, 1, 2, 9, 15, 10)),
    ("NA", "Smith, J", "mail", datetime(2024, 2, 1, 17)),
    ("São Paulo", "Zoë", "chat", datetime(2024, 2, 20, 23, 59, 59)),
    ("7", "NA", "mail", datetime(2024, 3, 5)),
]
TABLE = pd.DataFrame(ROWS, columns=HEADER)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
BODY = CLEAN.split("\n", 1)[1]
POSITIONS = {"source": 0, "target": 1, "layer": 2, "time": 3}


def rows(events):
    return list(events.to_frame().itertuples(index=False, name=None))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "events.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return mt.read_events(path, **options)

    return read


def with_times(*times, **options):
    table = pd.DataFrame({"source": "a", "target": "b", "time": list(times)})
    return mt.read_events(table, **options).time


SAVED = {
    "clean": CLEAN,
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "all quoted": TABLE.to_csv(index=False, sep=";", quoting=1),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "space after comma": CLEAN.replace(",", ", ").replace(",  J", ", J"),
    "stray spaces": CLEAN.replace("mail", " mail ").replace("time", "time "),
    "capitals": "SOURCE,Target,Layer,TIME\n" + BODY,
    "title": "Source; target; time: our mail\nExported,2024-04-01\n\n" + CLEAN,
    "padded title": "Our mail,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n   \n,,,\nNA") + "\n\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below": "source,target,layer,time\n" + BODY.replace("\n", ",\n"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("columns", [{}, POSITIONS], ids=["by name", "by position"])
@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(read, way, columns):
    with warnings.catch_warnings(action="ignore" if way == "Windows" else "error"):
        assert rows(read(SAVED[way], **columns)) == ROWS


@pytest.mark.parametrize("above", ["", "# a comment\n", "0,1,2,3\n"])
def test_no_header(read, above):
    assert rows(read(above + BODY, **POSITIONS)) == ROWS


def test_a_first_row_with_no_time_is_not_taken_for_a_header(read):
    with pytest.warns(match="1 with no time"):
        assert rows(read("a,b,mail,\n" + BODY, **POSITIONS)) == ROWS


def test_an_edge_list_with_spaces_and_unix_times(read):
    events = read("% sym\n10 9 86400\n9 2 90000\n", source=0, target=1, time=2, unit="s")
    assert list(events.nodes) == ["2", "9", "10"] and list(events.layers) == ["all"]
    assert events.time[1] == pd.Timestamp("1970-01-02 01:00Z")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("above", [0, 40_000])
def test_unicode_needs_no_word(read, encoding, above):
    text = "source,target,time\n" + "a,b,1\n" * above + "Łódź,$<=> ÀÉÎ ✅,1\n"
    assert {"Łódź", "$<=> ÀÉÎ ✅"} <= set(read(text.encode(encoding)).nodes)


@pytest.mark.parametrize("repeats", [1, 30])
@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("ÉCOLE,CAFÉ", "cp1252"),
        ("Málaga,A Coruña", "cp1252"),
        ("Århus,Tromsø", "cp1252"),
        ("Иван,Мария", "cp1251"),
        ("Αθήνα,Πάτρα", "cp1253"),
        ("東京,名古屋", "cp932"),
    ],
)
def test_a_code_page_is_named_when_it_is_guessed(read, names, encoding, repeats):
    with pytest.warns(match=f"Read as {encoding}, it has .*{names[:4]}"):
        events = read((H + f"{names},1\n" * repeats).encode(encoding))
    assert set(events.nodes) == set(names.split(","))


def test_an_encoding_can_be_given(read):
    saved = "source,target,time\nŁódź,Plzeň,1".encode("cp1250")
    with pytest.warns(match="misspelt.*encoding=.*'cp1252'.*'cp1250'"):
        read(saved)
    assert list(read(saved, encoding="cp1250").nodes) == ["Plzeň", "Łódź"]


def test_an_archive_holds_one_file_besides_hidden_ones(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "events.zip", "w") as archive:
        archive.writestr("__MACOSX/log/._events.csv", b"\0\5")
        archive.writestr("log/", "")
        archive.writestr("log/events.csv", CLEAN)
    assert rows(mt.read_events(path)) == ROWS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", CLEAN)
    with pytest.raises(ValueError, match="one file; got 2 .*'more.csv'"):
        mt.read_events(path)


@pytest.mark.parametrize("options", [{"row_group_size": 2}, {"partition_cols": ["layer"]}])
def test_parquet_in_parts_with_a_gap(tmp_path, options):
    table = pd.concat([TABLE, TABLE[:1].assign(source="x", target=None)], ignore_index=True)
    table.to_parquet(path := tmp_path / "events.parquet", **options)
    with pytest.warns(match="1 with no target"):
        events = mt.read_events(path)
    assert sorted(rows(events)) == sorted(ROWS) and list(events.layers) == ["chat", "mail"]
    assert "x" not in events.nodes and list(events.left_out.source) == ["x"]


def test_parquet_keeps_the_order_of_categories(tmp_path):
    layer = pd.Categorical(TABLE.layer, ["mail", "unused", "chat"])
    TABLE.assign(layer=layer).to_parquet(path := tmp_path / "events.parquet")
    assert list(mt.read_events(path).layers) == ["mail", "chat"]


@pytest.mark.parametrize("ending", ["csv.gz", "CSV.GZ", "csv.bz2", "csv.xz", "zip", "parquet"])
def test_file_types(tmp_path, ending):
    path = tmp_path / f"events.{ending}"
    (TABLE.to_parquet if ending == "parquet" else TABLE.to_csv)(path)
    assert rows(mt.read_events(str(path))) == ROWS


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    table = TABLE.astype(object).replace({"7": 7})
    with pd.ExcelWriter(path := tmp_path / "events.xlsx") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="cover")
        table.to_excel(book, sheet_name="log", startrow=2, startcol=1, index=False)
    assert rows(mt.read_events(path)) == rows(mt.read_events(path, sheet="log")) == ROWS
    with pytest.raises(ValueError, match="sheet must be one of 'cover', 'log'"):
        mt.read_events(path, sheet="data")


NAME = st.text("abé7 0,;\"'\t|", min_size=1, max_size=5).map(str.strip).filter(bool)


@pytest.mark.filterwarnings("ignore:Some")
@given(
    st.lists(st.tuples(NAME, NAME, NAME, st.integers(0, 99)), min_size=1), st.sampled_from(",;\t")
)
def test_whatever_pandas_writes_comes_back(tmp_path_factory, events, sep):
    path = tmp_path_factory.mktemp("written") / "events.csv"
    pd.DataFrame(events, columns=HEADER).to_csv(path, index=False, sep=sep)
    assert rows(mt.read_events(path)) == events


@pytest.mark.parametrize("pattern", ["{:03}", "{:08}", "é{:04}", "{}", "person {}", "person {:06}"])
@pytest.mark.parametrize("N", [1, 900, 5000])
def test_long_columns_of_names(pattern, N):
    names = pd.Index([pattern.format(i) for i in range(N)])
    source, target = np.sort(np.random.default_rng(N).integers(N, size=(2, 80_000)))
    table = pd.DataFrame({"source": names[source], "target": names[target[::-1]], "time": 1.0})[7:]
    events = mt.read_events(table)
    assert set(events.nodes) == {*table.source, *table.target} and events.nodes.is_unique
    assert (events.nodes[events.source] == table.source).all()
    assert (events.nodes[events.target] == table.target).all()


@pytest.mark.parametrize("stray", ["AA", "AAA ", "AAA\0", "AAB", "AAAAAAAAAAAA2", "", None])
@pytest.mark.parametrize("usual", [["AAA", "BBB"], ["AAA", "AAAAAAAAAAAA"]])
def test_a_rare_name_in_a_long_column(usual, stray):
    typed = usual * 35_000
    typed[999] = typed[-1] = stray
    halves = [
        pd.DataFrame({"source": part, "target": "x", "time": 0}) for part in (typed[:9], typed[9:])
    ]
    with warnings.catch_warnings(action="error" if stray else "ignore"):
        events = mt.read_events(pd.concat(halves))
    assert list(events.nodes[events.source]) == [name.strip(" \0") for name in typed if name]


@pytest.mark.parametrize(
    "dtype", [object, "category", "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string())]
)
def test_however_the_names_are_stored(dtype):
    table = pd.concat([TABLE, TABLE[:1].assign(target=None)]).astype(
        dict.fromkeys(HEADER[:3], dtype)
    )
    with pytest.warns(match="1 with no target"):
        assert rows(mt.read_events(table)) == ROWS


def test_names_given_as_bytes(tmp_path):
    table = TABLE.assign(source=TABLE.source.str.encode("utf-8"))
    table.to_parquet(path := tmp_path / "events.parquet")
    assert rows(mt.read_events(table)) == rows(mt.read_events(path)) == ROWS
    with pytest.raises(ValueError, match=r"bytes must be in UTF-8; got b'Zo\\xeb'"):
        mt.read_events(TABLE.assign(source=TABLE.source.str.encode("cp1252")))


def test_names_in_a_dataframe():
    layer = pd.Categorical(["low", "high", "low"], ["unused", "low", "high"])
    table = pd.DataFrame({"source": [10, 9, None], "target": [9, 2, 5], "layer": layer, "time": 1})
    with pytest.warns(match="1 with no source"):
        events = mt.read_events(table)
    assert list(events.nodes) == [2, 9, 10] and list(events.layers) == ["low", "high"]
    assert list(mt.read_events(table[:2].astype({"target": str})).nodes) == ["2", "9", "10"]
    assert list(mt.read_events(table[:2], layer=None).layers) == ["all"]


def test_events_do_not_change_with_their_table():
    table = TABLE.copy()
    events = mt.read_events(table)
    table.loc[0, "time"] = pd.Timestamp("1999")
    assert rows(events) == ROWS


def test_names_that_differ_in_case_get_a_message(read):
    with pytest.warns(match="nodes differ only in case.*'PARIS' and 'Paris'"):
        assert len(read("source,target,time\nParis,PARIS,1\n").nodes) == 2


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%d.%m.%Y, %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M:%S",
        "%d %b %Y %H:%M:%S",
        "%d-%b-%y %H:%M:%S",
        "%A, %B %d, %Y %I:%M:%S %p",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H%M%S",
    ],
)
def test_spellings_of_dates(form):
    assert list(with_times(*TABLE.time.dt.strftime(form))) == list(TABLE.time)


@given(
    st.lists(st.integers(0, 20 * 3600), min_size=1),
    st.sampled_from(
        [
            "%d/%m/%Y %H:%M:%S",
            "%b %d %Y %I:%M:%S %p",
            "%Y/%m/%d %H:%M:%S.25 +05:30",
            "%d.%m.%Y %H:%M",
        ]
    ),
)
def test_many_times_within_an_hour(seconds, form):
    times = pd.Timestamp("2024-01-30 22:59") + pd.to_timedelta(seconds, "s")
    read = with_times(*times.strftime(form))
    assert list(read.tz_localize(None).floor("s")) == list(
        times.floor("s" if "%S" in form else "min")
    )


@pytest.mark.parametrize("bad", ["08:60:00", "08:30:75", "08:30:1x", "08:30:15:00"])
def test_a_bad_time_is_not_hidden_by_a_good_one_of_its_hour(bad):
    with pytest.raises(ValueError, match=f"{bad}' in row 1"):
        with_times("31/01/2024 08:30:15", f"31/01/2024 {bad}")


def test_the_minutes_of_an_offset_are_not_those_of_the_clock():
    times = with_times("20240131T0800+05:00", "20240131T0800+05:30", tz="UTC")
    assert list(times.strftime("%H:%M")) == ["03:00", "02:30"]


def test_noon_and_midnight():
    clocks = "12:05 AM", "1:05 a.m.", "12:05 PM", "1:05pm", "11:05 PM"
    assert list(with_times(*(f"Jan 3rd, 2024 {t}" for t in clocks)).hour) == [0, 1, 12, 13, 23]


def test_dates_alone():
    days = [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    for times in (
        ("31.01.2024", "1.2.2024"),
        (20240131, 20240201),
        (date(2024, 1, 31), "2024-02-01"),
    ):
        assert list(with_times(*times)) == days
    assert list(with_times(45322, 45323, unit="excel")) == days
    assert list(with_times("240131", "240201", time_format="%y%m%d")) == days


def test_mixed_precision():
    times = "2024-01-02", "2024-01-02 03:04", "2024-01-02T03:04:05.123456789"
    assert list(with_times(*times)) == list(map(pd.Timestamp, times))


@pytest.mark.parametrize("times", [("01/02/2024", "03/03/2024"), ("24-01-02", "24-01-13")])
def test_dates_that_read_both_ways_are_never_guessed(times):
    with pytest.raises(ValueError, match=f"{times[0]}.*dayfirst="):
        with_times(*times)


def test_dayfirst_settles_it_and_leaves_iso_dates_alone():
    assert list(with_times("01/02/2024", "2024-01-02", dayfirst=True).month) == [2, 1]
    assert list(with_times("01/02/2024", "2024-01-02", dayfirst=False).month) == [1, 1]
    with pytest.raises(ValueError, match="'13/02/2024' in row 1"):
        with_times("01/02/2024", "13/02/2024", dayfirst=False)
    with pytest.raises(ValueError, match="'02/13/2024' in row 1"):
        with_times("13/02/2024", "02/13/2024")


def test_offsets():
    assert list(with_times("2024-01-01T23:30+05:30", "2024-01-02 00:30:00+0530").day) == [1, 2]
    mixed = "2024-03-30T00:30+01:00", "2024-04-01T00:30+02:00", "2024-04-01 10:00 UTC"
    assert list(with_times(*mixed, tz="Europe/Paris").hour) == [0, 0, 12]
    with pytest.warns(match="different offsets.*tz="):
        assert list(with_times(*mixed).hour) == [23, 22, 10]
    some = "2024-07-01T12:00Z", "2024-07-01T12:00"
    with pytest.raises(ValueError, match="every row or in none.*tz="):
        with_times(*some)
    assert list(with_times(*some, tz="Europe/London").hour) == [13, 12]


def test_local_times_at_a_clock_change():
    with pytest.warns(match="came twice"):
        assert with_times("2024-10-27 01:30", tz="Europe/London").tz_convert("UTC").hour[0] == 0
    with pytest.raises(ValueError, match="must exist in Europe/London"):
        with_times("2024-03-31 01:30", tz="Europe/London")


@pytest.mark.parametrize(
    "times", [("0,5", "1234,5"), ("0,5", "1.234,5"), (",5", "1\xa0234,5"), ("5e-1", "1,234.5")]
)
def test_spellings_of_numbers(times):
    assert list(with_times(*times)) == [0.5, 1234.5]


def test_a_comma_that_reads_both_ways_is_never_guessed():
    with pytest.raises(ValueError, match="'1,234'.*decimal="):
        with_times("7", "1,234")
    assert with_times("1,234", decimal=",")[0] == 1.234
    assert with_times("1,234", decimal=".")[0] == with_times("1.234", decimal=",")[0] == 1234


def test_decimal_commas_with_no_header(read):
    assert list(read("a;b;0,5\nb;a;1,5\n", source=0, target=1, time=2).time) == [0.5, 1.5]


def test_rows_with_an_empty_field_are_counted_and_kept(read):
    with pytest.warns(match="Left out 3 of 8 rows: 2 with no time, 1 with no source"):
        events = read(CLEAN + "\nx,y,post,\n ,y,post,2024-01-01\nx,y,post,NA\n")
    assert rows(events) == ROWS and "x" not in events.nodes and "post" not in events.layers
    assert events.left_out.reason.to_dict() == {8: "no time", 9: "no source", 10: "no time"}
    assert "3 rows left out" in repr(events)


@pytest.mark.parametrize("text", ["yesterday", "today", "2024-02-30", "08:30", "May", "17"])
def test_an_unreadable_time_is_named(read, text):
    with pytest.raises(ValueError, match=f"'{text}' in row 9 of column 'time'"):
        read(f"Title\n{CLEAN}\na,b,mail,{text}\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"time": "when"}, "columns 'source', 'target', 'layer', 'time'; got 'when'"),
        (CLEAN, {"layer": "kind"}, "layer must be one of the columns"),
        (CLEAN, {"time": 4}, "position from 0 to 3; got 4"),
        (CLEAN, {"target": "source"}, "must be different columns"),
        (CLEAN, {"tz": "Mars"}, "tz must be a time zone"),
        (CLEAN, {"max_gb": 1e-7}, "at most max_gb"),
        (BODY, {}, "no header, give a position"),
        ("", {}, "no events"),
        ("source,target,time\n", {}, "no events"),
        ("source,target,time\na,,1\n", {}, "no events.*1 with no target"),
        ("source,target,time\na,b,inf\n", {}, "finite; got 'inf' in row 2"),
        ("source,target,time,time\na,b,1,2\n", {}, "must name one column"),
        ("time,source,target\n1,a,b\n2,Smith, J,b\n", {}, "'b' as field 4 of row 3"),
        ('time,source,target,note\n1,a,b,"oops\n2,b,a,\n', {}, "quotes closed"),
        (bytes(range(256)) * 9, {}, "data must be a text, Excel or Parquet file"),
    ],
)
def test_bad_input(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_damaged_and_oversized_files(tmp_path):
    pd.concat([TABLE] * 2000).to_csv(packed := tmp_path / "events.csv.gz")
    with pytest.raises(ValueError, match="once decompressed"):
        mt.read_events(packed, max_gb=1e-4)
    for ending in "csv.gz", "zip", "csv.xz", "xlsx", "parquet":
        (path := tmp_path / f"cut.{ending}").write_bytes(packed.read_bytes()[:200])
        with pytest.raises(ValueError, match=f"cut.{ending}"):
            mt.read_events(path)
    with pytest.raises(FileNotFoundError, match="nowhere.csv"):
        mt.read_events(tmp_path / "nowhere.csv")


def test_narrowing():
    events = mt.read_events(TABLE)
    february = events.between("2024-02-01 17:00", "2024-03-05")
    assert rows(february) == ROWS[2:4] and february.window[1] == pd.Timestamp("2024-03-05")
    assert rows(events.top_layers(1)) == ROWS[::2] and list(events.top_layers(1).layers) == ["mail"]
    assert rows(events.active(2)) == [*ROWS[:2], ROWS[4]] and len(events.active(2).nodes) == 4
    with pytest.raises(ValueError, match="no events for min_events = 9"):
        events.active(9)


def test_undirected_counts_are_symmetric_and_a_loop_stays_single():
    events = mt.read_events(pd.DataFrame({"source": [0, 0, 1], "target": [1, 1, 1], "time": 0.5}))
    counts = mt.histogram(events.undirected(), M=1, window=(0, 1)).counts
    assert (counts @ np.eye(2)).tolist() == [[0, 2], [2, 1]]


def test_opensky_on_a_look_alike(tmp_path):
    rng = np.random.default_rng(0)
    airports = ["", *(f"K{i:03}" for i in range(150))]
    types = ["", *(f"A{i}" for i in range(14))]
    landed = pd.Timestamp("2021-04-01", tz="UTC") + pd.to_timedelta(
        rng.integers(2e6, size=1500), "s"
    )
    table = pd.DataFrame(
        {
            "callsign": "X1",
            "typecode": rng.choice(types, 1500, p=np.arange(15, 0, -1) / 120),
            "origin": np.take(airports, rng.geometric(0.03, 1500) - 1, mode="wrap"),
            "destination": np.take(airports, rng.geometric(0.03, 1500) - 1, mode="wrap"),
            "firstseen": landed - pd.Timedelta("2h"),
            "lastseen": landed,
        }
    )
    table.to_csv(path := tmp_path / "flightlist.csv.gz", index=False)
    flights = [tuple(row) for row in table.iloc[:, [2, 3, 1, 5]].to_numpy() if all(row)]
    top = dict(Counter(flight[2] for flight in flights).most_common(10))
    flights = [flight for flight in flights if flight[2] in top]
    sizes = Counter(airport for flight in flights for airport in set(flight[:2]))
    expected = [flight for flight in flights if min(sizes[flight[0]], sizes[flight[1]]) >= 5]
    assert 500 < len(expected) < len(flights)
    assert rows(mt.datasets.read_opensky(path)) == expected


H = "source,target,time\n"
NOTES = "source,target,time,note\n"


def test_a_small_file_needs_little_memory(read):
    read(CLEAN)
    tracemalloc.start()
    read(CLEAN)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(
    "text",
    [
        NOTES + 'a,b,1,"hi\nb,c,2,x\nc,d,3,5" disk\nd,e,4,y',
        NOTES + 'a,b,1,"hi\nb,c,2,x\nc,d,3,5"\nd,e,4,y',
        NOTES + 'a,b,1,"hi\nb,c,2\nc,d,3,"ok" then\n',
        H + '",c,2\n",d,3\nb,c,4\n',
    ],
)
def test_a_stray_quote_swallows_no_events(read, text):
    with pytest.raises(ValueError, match="in row 2, where a stray quote"):
        read(text)


def test_notes_may_run_over_several_lines(read):
    text = 'a,b,1,"Dear B,\n\nred, green, 5 blue, ""pink""\nA"\nb,c,2,5" disk\nc,d,3,"ok" then\n'
    assert list(read(NOTES + text).time) == [1, 2, 3]
    assert rows(read(H + '"Main St\r\nNorth",b,1\n')) == [("Main St\nNorth", "b", "all", 1)]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_has_half_converted(tmp_path, form):
    days = pd.date_range("2024-01-01", periods=60)
    cells = [datetime(t.year, t.day, t.month) if t.day < 13 else t.strftime(form) for t in days]
    table = pd.DataFrame({"source": "a", "target": "b", "time": cells})
    table.to_excel(path := tmp_path / "log.xlsx", index=False)
    for dayfirst in None, True, False:
        with pytest.raises(ValueError, match="in row 14 .*swapped the day and the month"):
            mt.read_events(path, dayfirst=dayfirst)
    assert list(with_times("13/01/2024", "2024-01-14", "2024-02-01").day) == [13, 14, 1]


@pytest.mark.parametrize("bad", [20240230, 2024013, 0, 99999999])
def test_one_bad_compact_date_is_named(bad):
    times = 20240131, bad, 20240201
    with pytest.raises(ValueError, match=f"'{bad}' in row 1.*unit='number'"):
        with_times(*times)
    assert tuple(with_times(*times, unit="number")) == times


@pytest.mark.parametrize(
    ("form", "step"), [("%Y%m", "MS"), ("%Y%m%d%H", "7h"), ("%Y%m%d%H%M", "97min")]
)
def test_compact_dates(form, step):
    times = pd.date_range("2023-01-01", periods=24, freq=step)
    assert list(with_times(*times.strftime(form))) == list(times)


@pytest.mark.parametrize("start", [0, 200_000, 20_000_000, 1_706_689_800, 2_024_013_108, 1.7e12])
@pytest.mark.parametrize("step", [1, 60, 3600])
def test_unix_times_and_plain_integers_stay_numbers(start, step):
    times = start + step * np.arange(200)
    assert list(with_times(*times)) == list(times)


def test_a_row_of_totals(read):
    with pytest.raises(ValueError, match="'Total' in row 4 of column 'source'.*totals"):
        read(H + "a,b,1\nb,c,2\nTotal,2,3\n\n")
    assert len(read(H + "Shell,Total,1\nTotal,BP,2\n")) == 2


def test_a_column_of_lists():
    table = pd.DataFrame({"source": "a", "target": ["b", ["b", "c"]], "time": 1})
    with pytest.raises(TypeError, match=r"'target' must hold one name.*row 1.*explode"):
        mt.read_events(table)


@pytest.mark.parametrize(
    "text",
    [
        "# source target time\n1 2 3\n",
        "% A log\n% source target time\n1 2 3 \n",
        "#source,target,time\n1,2,3\n",
        "# source\ttarget\ttime\n1\t2\t3\n",
        "# source target time\n9 1 2 3\n",
        "#,source,target,time,note\n9,1,2,3\n",
    ],
)
def test_a_header_written_as_a_comment(read, text):
    assert rows(read(text)) == [("1", "2", "all", 3)]


@pytest.mark.parametrize("clock", ["00:30 PM", "0:30pm", "13:30 AM", "23:05:10 a.m."])
def test_an_hour_that_contradicts_am_or_pm(clock):
    with pytest.raises(ValueError, match=f"from 1 to 12 before AM or PM.*{clock}' in row 1"):
        with_times("2024-01-31 10:00 PM", f"2024-01-31 {clock}")
    assert list(with_times("2024-01-31 00:30 AM", "2024-01-31 13:30 PM").hour) == [0, 13]


@pytest.mark.parametrize("kind", [str, int, float])
@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y", "%d%m%Y%H%M", "%m%d%Y%H%M%S"])
def test_digits_with_the_year_last(form, kind):
    times = pd.date_range("2023-10-25", periods=90, freq="25h" if "%H" in form else "D")
    assert list(with_times(*map(kind, times.strftime(form)))) == list(times)


def test_digits_that_read_both_ways():
    with pytest.raises(ValueError, match="'01022024' in row 0.*dayfirst=.*unit='number'"):
        with_times("01022024", "03022024")
    assert list(with_times(1022024, 3022024, dayfirst=True).day) == [1, 3]
    assert list(with_times(1022024, 3022024, dayfirst=False).month) == [1, 3]
    with pytest.raises(ValueError, match="'13022024' in row 1"):
        with_times(1022024, 13022024, dayfirst=False)


@pytest.mark.parametrize("kind", [str, float])
@pytest.mark.parametrize("form", ["%m.%Y", "%Y.%m", "%m%Y", "%y%m%d", "%d%m%y", "%m%d%y"])
def test_numbers_that_may_be_dates_get_a_question(form, kind):
    times = pd.date_range("2009-01-01", periods=30, freq="17D" if "%d" in form else "MS")
    typed = list(map(kind, times.strftime(form)))
    with pytest.raises(ValueError, match=f"time_format='{form}'.*unit='number'"):
        with_times(*typed)
    assert list(with_times(*typed, time_format=form)) == list(times)
    assert list(with_times(*typed, unit="number")) == list(map(float, typed))


@pytest.mark.parametrize(
    "times",
    [
        [1.2, 2.2, 3.2],
        [2020.1, 2021.1],
        np.arange(2020, 2024, 0.25),
        np.arange(1990, 2025),
        np.arange(45_322, 45_400),
        np.random.default_rng(0).uniform(1, 13, 500).round(4),
        np.random.default_rng(0).integers(86_400, size=500),
    ],
)
def test_ordinary_numbers_get_no_question(times):
    assert list(with_times(*times)) == list(times)


def test_an_offset_is_kept_with_a_format_too():
    times = with_times("31/Jan/2024:00:30 +0900", time_format="%d/%b/%Y:%H:%M %z")
    assert (times.day[0], times.hour[0]) == (31, 0)


@pytest.mark.parametrize("options", [{}, {"time_format": "%m/%d/%y"}])
def test_a_short_year_is_never_put_in_the_future(options):
    with pytest.raises(ValueError, match="century; got '1/31/65' in row 1.*first_year="):
        with_times("1/31/99", "1/31/65", **options)
    times = with_times("1/31/65", "1/31/99", "1/31/05", first_year=1940, **options)
    assert list(times.year) == [1965, 1999, 2005]
    assert list(with_times("1/31/99", "1/31/05", **options).year) == [1999, 2005]


def test_a_few_numbers_may_spell_months_by_chance():
    with pytest.raises(ValueError, match="time_format='%Y%m'.*unit='number'"):
        with_times(200001, 200005, 200010)
    assert list(with_times(200001, 200005, time_format="%Y%m").month) == [1, 5]


def test_a_date_alone_where_the_clocks_skipped():
    cairo = with_times("2024-04-25", "2024-04-26", tz="Africa/Cairo")
    assert list(cairo.strftime("%d %H:%M")) == ["25 00:00", "26 01:00"]
    assert list(with_times("2011-12-29", "2011-12-31", tz="Pacific/Apia").day) == [29, 31]
    with pytest.raises(ValueError, match="must exist in Pacific/Apia; got '2011-12-30'"):
        with_times("2011-12-29", "2011-12-30", tz="Pacific/Apia")


def test_a_date_and_a_clock(read):
    text, both = "source,target,day,at\na,b,2024-03-31,", {"time": ("day", "at")}
    assert read(text + "8:30", tz="Europe/London", **both).time[0] == pd.Timestamp(
        "2024-03-31 07:30Z"
    )
    assert read(text + "25:10:00", **both).time[0] == pd.Timestamp("2024-04-01 01:10")
    with pytest.warns(match="1 with no time"):
        assert len(read(text + "\na,b,2024-03-31,12:00 AM", **both)) == 1
    for bad in "830", "8:61", "13:30 AM":
        with pytest.raises(ValueError, match=f"'{bad}' in row 2 of column 'at'"):
            read(text + bad, **both)


COUNTED = "source,target,time,count\na,b,1,100\nb,a,2,1\na,b,3,50.0\n"


def test_counts(read):
    events = read(COUNTED + "x,y,9,0\n", weight="count")
    assert len(events) == 151 and list(events.weight) == [100, 1, 50] and events.N == 2
    assert "1 with a weight of 0" in repr(events) and "looks like" not in repr(events)
    assert "give weight='count'" in repr(read(COUNTED))
    assert "weight" not in repr(read(COUNTED.replace("50.0", "0.5")))
    with pytest.warns(match="1 with no weight"):
        assert len(read(COUNTED + "x,y,9,\n", weight=3)) == 151
    assert len(read(COUNTED + 'a,b,4,"1,000"\n', weight=3, decimal=".")) == 1151


@pytest.mark.parametrize("bad", ["-1", "2.5", "many", "1.000", "inf"])
def test_what_is_not_a_count_is_named(read, bad):
    with pytest.raises(ValueError, match=f"weight must .*'{bad}' in row 5 of column 'count'"):
        read(COUNTED + f"a,b,4,{bad}\n", weight="count")


def test_two_kinds_of_node(read):
    events = read(H + "1,1,1\n10,2,2\n2,1,3\n", bipartite=True)
    assert list(events.nodes) == ["source 1", "source 2", "source 10", "target 1", "target 2"]
    assert rows(events)[1][:2] == ("source 10", "target 2")
    assert mt.histogram(events, 1).is_bipartite


def test_a_file_for_each_layer(tmp_path):
    (texts := tmp_path / "texts.csv").write_text("at;from;to\n1;7;8\n2;9;\n")
    calls = pd.DataFrame({"when": [3], "caller": [10], "callee": [7]})
    columns = {"source": 1, "target": 2, "time": 0}
    with pytest.warns(match="1 of 3 rows"):
        events = mt.read_events({"text": texts, "call": calls}, **columns)
    assert rows(events) == [("7", "8", "text", 1), ("10", "7", "call", 3)]
    assert list(events.layers) == ["text", "call"] and list(events.left_out.part) == [
        "layer 'text'"
    ]
    for when, message in ("soon", "In layer 'call': time must"), ("2024-01-01", "of one kind"):
        with pytest.raises(ValueError, match=message):
            mt.read_events({"text": texts, "call": calls.assign(when=when)}, **columns)


def test_stop_ends_a_read_and_its_bar(monkeypatch):
    files = {layer: TABLE for layer in "abc"}
    steps = []

    def step(job, done=0):
        steps.append(done)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress.Job, "step", step)
        mt.read_events(files)
    assert steps == [1] and progress.current_job.get() is None
