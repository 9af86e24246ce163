"""Cut delimited text, such as CSV, into rows and cells.

Python's `csv` module would not do. It takes no separator such as "::", and does not say whether a
cell had quotes, which is what tells a missing NULL from the name "NULL".
"""

import io
import re
from collections import Counter
from collections.abc import Container, Iterator
from functools import cache

from .columns import fold
from .layout import COMMENT_MARK, Row

SEPARATORS = ["\t", ";", "|", "||", "::", ",", " "]  # where several fit, the first is the likeliest
SAMPLED_LINES = 30  # of the first hundred, the last few are the least likely to be titles
IN_QUOTES = r'(?:[^"]++|"")*+'  # a quote is doubled inside quotes
QUOTED = re.compile(f'"({IN_QUOTES})"')
Record = tuple[int, str]  # the number of a row's first line, and the row as it is written


def lines_of(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def with_doubled_quotes(text: bytes, sep: str) -> bytes:
    r"""Inside quotes, R and MySQL write a quote as \". Respell it in the usual way, doubled.

    A cell that cannot be read so, such as "C:\", is left alone.
    """
    if b"\\" not in text or b'\\"' not in text:  # the search for one byte is far quicker
        return text
    between = "[ \t]" if sep == " " else re.escape(sep)
    escaped = r'(?:[^"\\]++|\\.)*+'
    begins, ends = rf"(?:^|(?<=[\r\n])|(?<={between})) *+", rf"(?= *(?:{between}|[\r\n]|$))"
    cell = f'({begins}"{escaped}"{ends})|{begins}"{IN_QUOTES}"{ends}'

    def respelt(match: re.Match[bytes]) -> bytes:
        return re.sub(rb'(\\\\)|\\"', lambda m: m[1] or b'""', match[0]) if match[1] else match[0]

    return re.sub(cell.encode(), respelt, text, flags=re.DOTALL)


def records(text: bytes, sep: str) -> Iterator[Record]:
    """Each row. While a quote is open, a row runs on to the next line."""
    ends_in_quotes = re.compile(f'(?:{_cell(sep)}{re.escape(sep)})*? *"{IN_QUOTES}').fullmatch
    lines = enumerate((line.rstrip("\r\n") for line in lines_of(text)), 1)
    for number, line in lines:
        if '"' in line and ends_in_quotes(line) and not re.match(r"[#%]+\s", line):
            parts = [line]
            for _, more in lines:
                parts.append(more)
                if not ends_in_quotes('"' + more):
                    break
            else:
                raise stray_quote(number, parts)
            line = "\n".join(parts)
        yield number, line


def stray_quote(number: int, lines: list[str]) -> ValueError:
    return ValueError(
        f"Each row must have its quotes closed; got {lines[0].strip()[:80]!r} in row {number}, "
        f"where a stray quote would swallow the next {len(lines) - 1:,} line(s). Remove the quote."
    )


def split(row: str, sep: str, width: int = 0) -> list[str]:
    """A row's cells as they are written, with their quotes.

    A run of spaces and tabs is one separator, unless the empty cells in it make up the `width`.
    """
    row = row.replace("\t", " ") if sep == " " else row
    cells = _next_cell(sep).findall(sep + row) if '"' in row else row.split(sep)
    if sep == " " and len(cells) != width:
        return [cell for cell in cells if cell] or [""]
    return cells


def values(cells: list[str], nulls: Container[str] = ()) -> Row:
    """Cells without their quotes and outer spaces. One of `nulls` is empty, unless it is quoted."""
    return [
        "" if cell in nulls else _unquoted(cell) if '"' in cell else cell
        for cell in map(str.strip, cells)
    ]


def _unquoted(cell: str) -> str:
    if cell[0] == cell[-1] == '"' and cell.count('"') == 2:  # the usual case, and the quickest
        return cell[1:-1].strip()
    quoted = QUOTED.match(cell)
    return (quoted[1].replace('""', '"') + cell[quoted.end() :]).strip() if quoted else cell


def _cell(sep: str) -> str:
    """The pattern of a cell: perhaps some text in quotes, and then all up to the separator."""
    padding = "" if sep == " " else " *+"
    return f'{padding}(?:"{IN_QUOTES}"?+)?+(?:(?!{re.escape(sep)}).)*+'


@cache
def _next_cell(sep: str) -> re.Pattern[str]:
    return re.compile(f"{re.escape(sep)}({_cell(sep)})", re.DOTALL)


def find_separator(lines: list[str], names: set[str]) -> str:
    """The one that shows most of the wanted names, or else cuts most lines into as many cells."""
    lines = _without_quoted_text(lines, names)
    headers = [line.lstrip("#% ") for line in lines if any(name in fold(line) for name in names)]
    sample = [line for line in lines if not COMMENT_MARK.match(line)][-SAMPLED_LINES:]

    def names_shown(sep: str) -> int:
        return max((len(names & set(map(fold, split(line, sep)))) for line in headers), default=0)

    def even_lines(sep: str) -> int:
        rows = [split(line, sep) for line in sample]
        widths = Counter(len(row) for row in rows if len(row) - row.count("") >= 3)
        return max(widths.values(), default=0)

    shown = {sep: names_shown(sep) for sep in SEPARATORS}
    best = {sep: even_lines(sep) for sep in SEPARATORS if shown[sep] == max(shown.values())}
    even = [sep for sep in best if best[sep] > max(best.values()) / 2]
    return even[0] if even else "," if "," in best else next(iter(best))


def _without_quoted_text(lines: list[str], names: set[str]) -> list[str]:
    """Quoted text may hold any separator, so put an x in its place, unless it is a wanted name."""

    def masked(quoted: re.Match[str]) -> str:
        return quoted[1].replace(" ", "\N{NO-BREAK SPACE}") if fold(quoted[1]) in names else "x"

    lines = [line.replace('"', "") if COMMENT_MARK.match(line) else line for line in lines]
    return re.sub(rf"(?<!\w){QUOTED.pattern}(?!\w)", masked, "\n".join(lines)).split("\n")
