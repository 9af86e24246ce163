"""Split delimited text, such as CSV, into rows of cells. Each has the number of its first line."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._numerics.progress import progress
from .columns import Columns, Wanted, fold, is_total, names_in
from .layout import BARE_MARK, HEAD_ROWS, LIKE_A_TIME, MARKS, MONTH, NULLS, Layout, Row, find_layout
from .rows import ROWS, TEXT, by_role, hints, positions, take_columns

SEPARATORS = ["\t", ";", "|", "||", "::", ",", " "]  # where several fit, the first is the likeliest
SAMPLED_LINES = 30  # of the first hundred, the last few are the least likely to be titles
BOM = codecs.BOM_UTF8.decode()  # found amid a file that was joined from several
IN_QUOTES = r'(?:[^"]++|"")*+'  # a quote is doubled inside quotes
ONLY_A_TIME = re.compile(
    rf"(?:[\W\d]|{MONTH}|(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[ap]\.?m|utc|gmt)|[TZ]|st|nd|rd|th)++",
    re.A,
)
Record = tuple[int, list[str], list[str]]  # a row's number, its lines, and its cells as written


def read_text(text: bytes, wanted: Wanted, sep: str | None) -> Columns:
    """The wanted columns of a table in UTF-8."""
    sep, records = first_records(text, names_in(wanted), sep)
    head = [values_of(cells) for _, _, cells in records]
    layout = find_layout(head, wanted, sep)
    nulls = _nulls([cells for _, _, cells in records], layout)
    clean = partial(_clean, nulls=nulls)

    above = records[: layout.start]
    numbers = np.array([number for number, _, _ in above], int)
    lines_above = [line for _, lines, _ in above for line in lines]
    width = len(records[min(layout.start, len(records) - 1)][2])
    if cells := _read_plain(text, lines_above, sep, width, layout, nulls):
        columns = take_columns(pa.array([r[2] for r in above], ROWS), numbers, layout, clean)
        columns.cells = cells
    else:
        columns = take_columns(*_split_all(text, sep, layout), layout, clean)
    columns.notes += hints(head, layout, wanted)
    return columns


def first_records(text: bytes, names: set[str], sep: str | None) -> tuple[str, list[Record]]:
    """The separator, and the first rows."""
    if not (sep is None or (isinstance(sep, str) and re.fullmatch(r'[^"\r\n]+', sep))):
        raise ValueError(f"sep must be the text between fields, such as ';' or '::'; got {sep!r}.")

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")

    enough = HEAD_ROWS + sum(1 for _ in takewhile(re.compile(BARE_MARK).match, lines()))
    first = [line.rstrip("\r\n") for line in islice(lines(), enough) if line.strip()]
    if not first:
        raise ValueError("data must hold at least one event; got no events: the file is empty.")
    sep = sep or _separator(first, names)
    records, number, rest = [], 1, lines()
    for line in islice(rest, enough):
        records.append(_record(number, line, rest, sep))
        number += len(records[-1][1])
    return sep, records


def values_of(cells: list[str]) -> Row:
    """What a few cells hold. `_clean` does the same for a whole column."""
    return [_unquoted(cell.strip()).strip() for cell in cells]


def _unquoted(cell: str) -> str:
    if not cell.startswith('"') or not (quoted := re.match(f'"({IN_QUOTES})"', cell)):
        return cell
    return quoted[1].replace('""', '"') + cell[quoted.end() :]


def _clean(cells: pa.Array, nulls: list[str]) -> pa.Array:
    """Cells without their quotes and outer spaces. One of `nulls` is empty, unless it is quoted."""
    cells = pc.utf8_trim(cells, " \t" + BOM)
    cells = pc.if_else(pc.is_in(cells, pa.array([*nulls, '""'], TEXT)), None, cells)
    quoted = pc.starts_with(cells, '"').fill_null(False)
    if not pc.any(quoted).as_py():
        return cells
    simple = pc.and_(quoted, pc.ends_with(cells, '"'))
    simple = pc.and_(simple, pc.equal(pc.count_substring(cells, '"'), 2)).fill_null(False)
    hard = pc.and_not(quoted, simple)
    cells = pc.if_else(simple, pc.utf8_trim(cells, '"'), cells)
    return pc.replace_with_mask(
        cells, hard, pa.array(values_of(cells.filter(hard).to_pylist()), TEXT)
    )


def _nulls(head: list[list[str]], layout: Layout) -> list[str]:
    """The bare words that mean an empty cell in this file."""
    declared = [row[1] for row in head if len(row) == 2 and row[0] == "#unset_field"]  # by Zeek
    # NA may be Namibia. But R puts quotes round all text, and none round a missing value.
    rows = head[max(layout.start - 1, 0) :]
    ends = [layout.found["source"], layout.found["target"]]
    names = [row[k].strip() for row in rows for k in ends if k < len(row)]
    from_r = any(re.fullmatch(r'"[\w.-]+"', name) for name in names) and all(
        re.fullmatch(r'(?s)".*|NA|[-+\d.e]*', name) for name in names
    )
    return NULLS + declared + ["NA"] * from_r


def _separator(lines: list[str], names: set[str]) -> str:
    """The one that shows most of the wanted names, or else cuts most lines into as many cells."""
    text = "\n".join(line.replace('"', "") if re.match(BARE_MARK, line) else line for line in lines)
    lines = re.sub(rf'(?<!\w)"({IN_QUOTES})"(?!\w)', partial(_masked, names), text).split("\n")
    last = [line for line in lines if not re.match(BARE_MARK, line)][-SAMPLED_LINES:]
    folded = [line.casefold().lstrip("#% ") for line in lines]
    headers = [line for line in folded if any(name in fold(line) for name in names)]
    named, even = {}, {}
    for sep in SEPARATORS:
        named[sep] = max((len(names & set(map(fold, _split(h, sep)))) for h in headers), default=0)
        rows = [_split(line, sep) for line in last]
        widths = Counter(len(row) for row in rows if sum(map(bool, row)) >= 3)
        even[sep] = max(widths.values(), default=0)
    best = [sep for sep in SEPARATORS if named[sep] == max(named.values())]
    most = max(even[sep] for sep in best)
    return next((sep for sep in best if 2 * even[sep] > most), "," if "," in best else best[0])


def _masked(names: set[str], quoted: re.Match[str]) -> str:
    """Quoted text may hold any separator, so hide it unless it is a wanted name."""
    return quoted[1].replace(" ", "\xa0") if fold(quoted[1]) in names else "x"


@cache
def _cell(sep: str) -> re.Pattern[str]:
    """A cell as it is written, with the separator before it. Runs of spaces count as one."""
    mark = re.escape(sep)
    return re.compile(rf'{mark} *+((?:"{IN_QUOTES}"?)?(?:(?!{mark}).)*+)', re.DOTALL)


def _split(line: str, sep: str) -> list[str]:
    line = line.strip(" ") if sep == " " else line
    if '"' in line:
        return _cell(sep).findall(sep + line)
    return re.split(" +", line) if sep == " " else line.split(sep)


def _record(number: int, line: str, rest: Iterable[str], sep: str) -> Record:
    """The row that begins with this line. While a quote is open, it takes more from `rest`."""

    def is_open(line: str) -> bool:
        return re.fullmatch(f'"{IN_QUOTES}', _split(line.rstrip("\r\n"), sep)[-1]) is not None

    lines = [line]
    if '"' in line and is_open(line) and not re.match(r"[#%]+\s", line):
        for more in rest:
            lines.append(more)
            if '"' in more and not is_open('"' + more):
                break
        else:
            raise _stray_quote(number, lines)
    return number, lines, _split("\n".join(line.rstrip("\r\n") for line in lines), sep)


def _stray_quote(number: int, lines: list[str]) -> ValueError:
    return ValueError(
        f"Each row must have its quotes closed; got {lines[0].strip()[:80]!r} in row {number}, "
        f"where a stray quote would swallow the next {len(lines) - 1:,} line(s). Remove the quote."
    )


def _hides_events(record: Record, sep: str, layout: Layout, widths: set[int]) -> bool:
    """A value may run over several lines, if it ends properly and no other of them is an event."""
    _, lines, cells = record
    if any("\n" in cell and not re.fullmatch(f'"{IN_QUOTES}" *', cell) for cell in cells):
        return True
    time = layout.found["time"]
    own = "".join(cells[:time]).count("\n")  # the line with the row's own time
    others = (
        values_of(_split(line.replace('"', ""), sep)) for line in lines[:own] + lines[own + 1 :]
    )
    return any(
        len(row) in widths
        and time < len(row)
        and LIKE_A_TIME.match(row[time])
        and ONLY_A_TIME.fullmatch(row[time])
        for row in others
    )


def _split_all(text: bytes, sep: str, layout: Layout) -> tuple[pa.ListArray, np.ndarray]:
    """Every row and its number. Arrow splits all the lines whose quotes are in good order."""
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").values
    spaced = lines
    if sep == " ":
        spaced = pc.utf8_trim(lines, " ")
        while pc.any(pc.match_substring(spaced, "  ")).as_py():
            spaced = pc.replace_substring(spaced, "  ", " ")
    rows, numbers = pc.split_pattern(spaced, sep), np.arange(1, len(lines) + 1)
    if b'"' not in text:
        return rows, numbers

    mark, quoted = re.escape(sep), ' *"(?:[^"]|"")*" *'
    cell = f'(?:{quoted}|[^"]*)'
    orderly = pc.match_substring_regex(lines, f"^{cell}(?:{mark}{cell})*$")
    if sep == " ":  # spaces inside quotes must stay as they are
        orderly = pc.and_(
            orderly, pc.or_(pc.equal(spaced, lines), pc.invert(pc.match_substring(lines, '"')))
        )
    hard = np.flatnonzero(pc.invert(orderly)).tolist()
    rows = _rejoined(pc.if_else(orderly, rows, None), sep)
    plain = np.ones(len(lines), bool)
    records = []
    for k, line in zip(
        progress(hard, "reading"), lines.take(pa.array(hard, pa.int64())).to_pylist(), strict=True
    ):
        if plain[k]:
            rest = (lines[j].as_py() for j in range(k + 1, len(lines)))
            records.append(_record(k + 1, line, rest, sep))
            plain[k : k + len(records[-1][1])] = False
    widths = {layout.width, *rows.value_lengths().filter(plain).unique().to_pylist()}
    for record in records:
        if len(record[1]) > 1 and _hides_events(record, sep, layout, widths):
            raise _stray_quote(*record[:2])
    rows = pa.concat_arrays([rows.filter(plain), pa.array([r[2] for r in records], rows.type)])
    numbers = np.r_[numbers[plain], np.array([r[0] for r in records], int)]
    order = numbers.argsort(kind="stable")
    return rows.take(order), numbers[order]


def _rejoined(rows: pa.ListArray, sep: str) -> pa.ListArray:
    """Mend the cells that were cut inside quotes, which is after an odd number of them."""
    pieces = rows.values
    odd = pc.count_substring(pieces, '"').to_numpy() % 2
    if not odd.any():
        return rows
    bounds = np.flatnonzero(np.r_[0, odd.cumsum() % 2] == 0)
    cells = pc.binary_join(pa.ListArray.from_arrays(bounds, pieces), pa.scalar(sep, TEXT))
    return pa.ListArray.from_arrays(bounds.searchsorted(rows.offsets), cells)


def _occurs(text: bytes, start: int, end: int, sign: str) -> bool:
    # The search for one byte is far quicker than that for several, and often settles it.
    return all(text.find(s, start, end) >= 0 for s in (*sign.encode()[::-1], sign.encode()))


def _looks_plain(text: bytes, start: int, end: int, sep: str) -> bool:
    """Whether these lines are free of comments, totals, and padding that Arrow would not skip."""
    if len(sep.encode()) > 1 or end <= start or text[start] in b"#% ":
        return False
    signs = [' "', BOM, *(line_end + mark for line_end in "\r\n" for mark in MARKS)]
    if sep == " ":
        signs += ["  ", "\n "]
    last = max(text.rfind(b"\n", start, end) + 1, start)
    label = values_of(_split(text[last : min(last + 100, end)].decode(errors="ignore"), sep))[0]
    return not is_total(label) and not any(_occurs(text, start, end, sign) for sign in signs)


def _read_plain(
    text: bytes, above: list[str], sep: str, width: int, layout: Layout, nulls: list[str]
) -> dict[str, pd.Series] | None:
    """Arrow's fast parser, for the usual file: below the header, each line is one full event.

    At any sign that this file is otherwise, the answer is None.
    """
    from pyarrow import csv

    start, used = len("".join(above).encode()), positions(layout)
    end = (
        len(text) - len(text[-100:]) + len(text[-100:].rstrip(b"\r\n"))
    )  # before any last blank lines
    has = partial(_occurs, text, start, end)
    if not used[-1] < width <= layout.width or not _looks_plain(text, start, end, sep):
        return None
    names = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pa.py_buffer(text)[start:end],
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                include_columns=[names[k] for k in used],
                null_values=[form for null in nulls for form in (null, f" {null}", f"{null} ")],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = dict(zip(used, table.columns, strict=True))
    source, target = columns[layout.found["source"]], columns[layout.found["target"]]
    if source.null_count and pc.any(pc.and_(source.is_null(), target.is_null())).as_py():
        return None
    if layout.header_row and has(str(layout.header[layout.found["source"]])):
        times = pc.utf8_trim(columns[layout.found["time"]], " ")
        if pc.any(pc.is_in(times, pa.array(layout.header_row, TEXT))).as_py():
            return None  # a header again
    if has('"') and len(table) != text.count(b"\n", start, end) + 1:
        return None  # a quoted value runs over several lines
    first = len(above) + 1
    return by_role(columns, layout, pd.RangeIndex(first, first + len(table), name="row"))
