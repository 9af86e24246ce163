"""Read JSON with an object on each line, or one list of objects. Numbers stay as typed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..._numerics.progress import progress

START = re.compile(rb'\s*(\[\s*)?\{\s*"')
LINES_AT_ONCE = 10_000  # Python's objects take many times the memory of the table made from them
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def is_json(path: Path, content: bytes) -> bool:
    named = {".json", ".jsonl", ".ndjson"} & {ending.lower() for ending in path.suffixes}
    return bool(START.match(content) or (named and content.strip()))


def read_json(content: bytes) -> pd.DataFrame:
    """A row for each object. Nested keys get names such as "user.id"."""
    text = content.decode()
    if re.match(r"\s*\[", text):
        return _as_table(dict(enumerate(_decode(text, 1), 1)))
    return pd.concat(
        map(_as_table, _objects(text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))
    )


def _objects(lines: list[str]) -> Iterator[dict[int, Any]]:
    """The objects by the numbers of their lines, some at a time."""
    for first in progress(range(0, len(lines), LINES_AT_ONCE), "reading"):
        some = enumerate(lines[first : first + LINES_AT_ONCE], first + 1)
        filled = {number: line for number, line in some if line.strip()}
        try:
            yield dict(zip(filled, DECODER.decode(f"[{','.join(filled.values())}]"), strict=True))
        except ValueError:  # again more slowly, to name the line
            yield {number: _decode(line, number) for number, line in filled.items()}


def _decode(text: str, number: int) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        near, row = text[max(error.pos - 40, 0) :][:80], number + error.lineno - 1
        raise ValueError(
            "data must be JSON with one object on each line, or one list of objects; "
            f"got {near!r} in row {row}. {error.msg}."
        ) from None


def _as_table(objects: dict[int, Any]) -> pd.DataFrame:
    for number, value in objects.items():
        if not isinstance(value, dict):
            raise ValueError(f"Each row must be a JSON object; got {value!r:.80} in row {number}.")
    rows = list(objects.values())
    table = pd.DataFrame(rows)
    if any(dict in map(type, column) for _, column in table.items() if column.dtype == object):
        table = pd.json_normalize(rows)
    return table.set_axis(pd.Index(list(objects), dtype=int, name="row"))
