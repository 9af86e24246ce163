"""Real data. The flights' source and terms are in `data/README.md`, beside the files."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from .events import Events
from .reading import read_events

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
