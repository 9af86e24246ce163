"""Time `read_events` on the flights saved in several ways, beside pandas' own reader.

    python benchmarks/file_formats.py

pandas is told the separator and the format of the dates, and does not factorise the names.
"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import pandas as pd

import mipp_teach as mt

ISO = "%Y-%m-%d %H:%M:%S"
WAYS = {
    "CSV": ("csv", ISO),
    "CSV, gzipped": ("csv.gz", ISO),
    "CSV, offsets": ("csv", ISO + "+01:00"),
    "CSV, day first": ("csv", "%d/%m/%Y %H:%M"),
    "CSV, a.m. and p.m.": ("csv", "%m/%d/%Y %I:%M %p"),
    "CSV, month names": ("csv", "%d %b %Y %H:%M"),
    "Parquet": ("parquet", None),
}


def by_pandas(path: Path, form: str | None) -> None:
    table = pd.read_csv(path) if form else pd.read_parquet(path)
    pd.to_datetime(table.time, format=form and form.replace("+01:00", "%z"))


def main() -> None:
    table = mt.datasets.us_flights().to_frame()
    print("| file | `read_events` | pandas |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, (ending, form) in WAYS.items():
            path = Path(folder) / f"flights.{ending}"
            if form:
                table.to_csv(path, index=False, date_format=form)
            else:
                table.to_parquet(path)
            assert (mt.read_events(path).time.tz_localize(None) == table.time).all()
            calls = partial(mt.read_events, path), partial(by_pandas, path, form)
            ours, theirs = (min(timeit.repeat(call, number=1, repeat=3)) for call in calls)
            print(f"| {name} | {ours:.2f} s | {theirs:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
