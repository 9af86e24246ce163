"""Time `read_events` on the flights saved in several ways, beside pandas' own reader.

    python benchmarks/file_formats.py

pandas is told the separator and the format of the dates. It is timed without and with factorising
the names, which `read_events` always does. The flights are to the minute, so one row adds seconds.
"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mipp_teach as mt

ISO = "%Y-%m-%d %H:%M:%S"
WAYS = {
    "CSV": ("csv", ISO),
    "CSV, gzipped": ("csv.gz", ISO),
    "CSV, offsets": ("csv", ISO + "+01:00"),
    "CSV, day first": ("csv", "%d/%m/%Y %H:%M"),
    "CSV, day first, with seconds": ("csv", "%d/%m/%Y %H:%M:%S"),
    "CSV, a.m. and p.m.": ("csv", "%m/%d/%Y %I:%M %p"),
    "CSV, month names": ("csv", "%d %b %Y %H:%M"),
    "Parquet": ("parquet", None),
}


def by_pandas(path: Path, form: str | None, factorise: bool) -> None:
    table = pd.read_csv(path) if form else pd.read_parquet(path)
    pd.to_datetime(table.time, format=form and form.replace("+01:00", "%z"))
    if factorise:
        pd.factorize(pd.concat([table.source, table.target]), sort=True)
        pd.factorize(table.layer, sort=True)


def main() -> None:
    flights = mt.datasets.us_flights().to_frame()
    seconds = np.random.default_rng(0).integers(60, size=len(flights)).astype("m8[s]")
    print("| file | `read_events` | pandas | pandas, factorising |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, (ending, form) in WAYS.items():
            path = Path(folder) / f"flights.{ending}"
            table = flights.assign(time=flights.time + seconds) if "seconds" in name else flights
            if form:
                table.to_csv(path, index=False, date_format=form)
            else:
                table.to_parquet(path)
            assert (mt.read_events(path).time.tz_localize(None) == table.time).all()
            calls = [partial(by_pandas, path, form, factorise) for factorise in (False, True)]
            calls.insert(0, partial(mt.read_events, path))
            times = (min(timeit.repeat(call, number=1, repeat=5)) for call in calls)
            print(f"| {name} |", *(f"{took * 1000:.0f} ms |" for took in times), flush=True)


if __name__ == "__main__":
    main()
