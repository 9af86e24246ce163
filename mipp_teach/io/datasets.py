"""Real data. The sources and terms are in `data/README.md`, beside the files."""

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


def enron_emails_table() -> pd.DataFrame:
    """The Enron e-mails as a table: sender, recipient, field (to, cc or bcc) and sent."""
    return pd.read_csv(DATA / "enron_emails.csv.gz", parse_dates=["sent"])


def enron_emails() -> Events:
    """E-mails among 184 people at Enron, from 1998 to 2002, with all their faults left in.

    An event is one recipient of one message, and its layer is the field that named them. Some
    rows are dated 1979, most repeat another, some go from a person to themselves, and the layer
    "bcc" is a copy of "cc". Clean `enron_emails_table()` before you draw conclusions.

    The data are under CC BY-SA 4.0, from the R package igraphdata.

    References
    ----------
    Priebe, Conroy, Marchette and Park (2005). Scan statistics on Enron graphs.

    Examples
    --------
    >>> emails = enron_emails()
    >>> len(emails), emails.N, list(emails.layers)
    (125409, 184, ['bcc', 'cc', 'to'])
    """
    return read_events(
        enron_emails_table(), source="sender", target="recipient", layer="field", time="sent"
    )


def enron_roles() -> pd.Series:
    """Each person's role, one of seven, in the order of `enron_emails().nodes`.

    >>> enron_roles().value_counts().head(3).to_dict()
    {'unknown': 54, 'employee': 42, 'vice president': 30}
    """
    return pd.read_csv(DATA / "enron_roles.csv", index_col="person")["role"]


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
