"""The public logs on which the analyses are judged. docs/references.md says where each is from.

The flights and the Enron e-mails ship with the package. The rest are read from a folder, and any
that it lacks are passed over.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import mipp_teach as mt


def flights(folder: Path) -> mt.Events:
    return mt.datasets.us_flights()


def enron(folder: Path) -> mt.Events:
    """Without repeated rows, mail to oneself, the copy of cc, and the thin years at each end."""
    table = mt.datasets.enron_emails().to_frame().drop_duplicates()
    table = table.query("source != target and layer != 'bcc'")
    return mt.read_events(table).between("2000-01-03", "2002-04-01")


def brazil(folder: Path) -> mt.Events:
    table = pd.read_csv(folder / "brazil_flights_2021_04.csv.gz", sep=";").iloc[:, [4, 5, 0, 9]]
    table.columns = ["source", "target", "layer", "time"]
    return mt.read_events(table.dropna()).between("2021-04-01", "2021-05-01")


def bikes(folder: Path) -> mt.Events:
    columns = {"source": "start_terminal", "target": "end_terminal", "time": "start_date"}
    return mt.read_events(folder / "bay_bikes_2014.csv.gz", layer="subscription_type", **columns)


def copenhagen(folder: Path) -> mt.Events:
    files = {layer: folder / f"copenhagen_{layer}.csv.gz" for layer in ("calls", "sms")}
    return mt.read_events(files, source=1, target=2, time=0)


def college(folder: Path) -> mt.Events:
    return mt.read_events(folder / "college_messages.txt.gz", source=0, target=1, time=2, unit="s")


def school(folder: Path) -> mt.Events:
    return _contacts(folder / "primary_school.tsv.gz")


def hospital(folder: Path) -> mt.Events:
    return _contacts(folder / "hospital.tsv.gz")


# Each log's reader, and the width of bin that suits it.
LOGS: dict[str, tuple[Callable[[Path], mt.Events], Any]] = {
    "flights": (flights, "1D"),
    "Brazil": (brazil, "1D"),
    "bikes": (bikes, "1W"),
    "school": (school, "30min"),
    "hospital": (hospital, "2h"),
    "Copenhagen": (copenhagen, 86_400),
    "college": (college, "1W"),
    "Enron": (enron, "1W"),
}


def each_log(folder: str | Path) -> Iterator[tuple[str, mt.Events, Any]]:
    """The name, events and width of bin of each log that can be found."""
    for name, (read, width) in LOGS.items():
        try:
            events = read(Path(folder))
        except FileNotFoundError:
            continue
        yield name, events, width


def _contacts(file: Path) -> mt.Events:
    table = pd.read_csv(file, sep="\t", usecols=range(3), names=["time", "source", "target"])
    return mt.read_events(table, unit="s").undirected()
