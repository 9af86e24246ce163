"""Real data. The flights' source and terms are in `data/README.md`, beside the files."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from ..events import Events
from .reader import read_events

DATA = Path(__file__).parent / "data"


def us_flights_table() -> pd.DataFrame:
    """The flights as a table: origin, destination, arrival (how punctual) and departed."""
    return pd.read_parquet(DATA / "us_flights.parquet")


def us_flights() -> Events:
    """Four weeks of US domestic flights, from 19 February 2001.

    An event is a departure, at its actual local time; cancelled flights are absent. The layer is
    the arrival delay: early, on time (0 to 14 minutes), late (15 to 59) or very late.

    >>> flights = us_flights()
    >>> len(flights), len(flights.nodes), list(flights.layers)
    (459183, 224, ['early', 'on time', 'late', 'very late'])
    """
    events = read_events(
        us_flights_table(), source="origin", target="destination", layer="arrival", time="departed"
    )
    return replace(events, window=(pd.Timestamp("2001-02-19"), pd.Timestamp("2001-03-19")))


def us_airports() -> pd.DataFrame:
    """Name, city, state, latitude and longitude, in the order of `us_flights().nodes`."""
    return pd.read_csv(DATA / "us_airports.csv", index_col="code", keep_default_na=False)


def read_opensky(path: str | PathLike[str], *, max_gb: float = 1.0) -> Events:
    """Prepare your own copy of an OpenSky flight list as section 5 of the paper does.

    An event is a landing (`lastseen`), and its layer is the aircraft's `typecode`. Flights with
    an empty field go to `left_out`. Of the rest we keep the 10 most used types, and then the
    airports with 5 or more flights in or out.

    For April 2021 the paper has 567 airports. This has been run only on a look-alike, since the
    original may not be passed on, so that number is unconfirmed.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Left out")  # many such flights are usual in these lists
        events = read_events(
            path,
            source="origin",
            target="destination",
            layer="typecode",
            time="lastseen",
            max_gb=max_gb,
        )
    return events.top_layers(10).active(5)
