"""Cut the shipped flights from the npm package vega-datasets.

npm pack vega-datasets@3.3.1 && tar xzf vega-datasets-3.3.1.tgz
python scripts/cut_flights.py package/data
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

OUTPUT = Path(__file__).parents[1] / "mipp_teach" / "io" / "data"


def cut_flights(folder: Path) -> pd.DataFrame:
    flights = pd.read_parquet(folder / "flights-3m.parquet")
    flights = flights[flights["date"].between("2001-02-19", "2001-03-19", inclusive="left")]
    layers = ["early", "on time", "late", "very late"]
    table = pd.DataFrame(
        {
            "origin": flights["origin"],
            "destination": flights["destination"],
            "arrival": pd.cut(
                flights["delay"], [-np.inf, 0, 15, 60, np.inf], right=False, labels=layers
            ),
            "departed": flights["date"],
        }
    )
    return table.sort_values(["departed", "origin", "destination", "arrival"])


def cut_airports(folder: Path, flights: pd.DataFrame) -> pd.DataFrame:
    airports = pd.read_csv(folder / "airports.csv", index_col="iata", keep_default_na=False)
    codes = sorted({*flights["origin"], *flights["destination"]})
    airports.loc["MQT", ["city", "state"]] = "Marquette", "MI"  # missing in the source
    return airports.loc[codes].drop(columns="country").rename_axis("code").round(3)


def cut_outline(folder: Path) -> pd.DataFrame:
    """Decode the TopoJSON arcs that border one state only, leaving out small islands."""
    topology = json.loads((folder / "us-10m.json").read_text())
    uses: Counter[int] = Counter()
    for state in topology["objects"]["states"]["geometries"]:
        polygons = state["arcs"] if state["type"] == "MultiPolygon" else [state["arcs"]]
        rings = [ring for polygon in polygons for ring in polygon]
        uses.update(max(arc, ~arc) for ring in rings for arc in ring)
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    lines = []
    for arc in (arc for arc, count in uses.items() if count == 1):
        points = np.cumsum(topology["arcs"][arc], axis=0) * scale + shift
        if (points[0] != points[-1]).any() or np.ptp(points, axis=0).max() > 0.6:
            line = pd.DataFrame(points.round(2), columns=["longitude", "latitude"])
            lines.append(line.assign(line=len(lines)))
    return pd.concat(lines).set_index("line")


if __name__ == "__main__":
    source = Path(sys.argv[1])
    flights = cut_flights(source)
    flights.to_parquet(
        OUTPUT / "us_flights.parquet", index=False, compression="zstd", compression_level=19
    )
    cut_airports(source, flights).to_csv(OUTPUT / "us_airports.csv")
    cut_outline(source).to_csv(OUTPUT / "us_outline.csv")
