"""Lesson 10 runs on other files with one cell changed, and its prose is true."""

from datetime import UTC, datetime
from pathlib import Path

import jupytext
import numpy as np
import pandas as pd
import pytest

import mipp_teach as mt

LESSON = Path(__file__).parents[1] / "notebooks" / "10_your_data.py"
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


def run_lesson(changes="", pictures=True, **names):
    """Run the code cells, with `changes` added to the one that a reader changes."""
    import matplotlib

    with matplotlib.rc_context():
        for cell in jupytext.read(LESSON).cells:
            if cell.cell_type == "code" and (
                pictures or "alt" not in cell.metadata or "choose_" in cell.source
            ):
                exec(cell.source + f"\n{changes}" * ("THE ONE CELL" in cell.source), names)
    return names


def test_on_the_flights_the_storm_and_busy_nights_come_first():
    names = run_lesson(pictures=False)
    top = names["surprises"].head(8)
    assert set(top.query("node == 'BOS'").start.dt.strftime("%d %b")) == {"05 Mar", "06 Mar"}
    busy = top.query("observed > expected").start.dt.hour
    assert len(busy) > 1 and busy.between(4, 20).sum() == 0
    assert names["dimension_choice"].best == names["MAX_D"]


def test_in_daily_bins_the_earthquake_and_the_storm_come_first():
    daily = mt.histogram(mt.datasets.us_flights(), width="1D")
    top = mt.unusual(mt.duase(daily, 10), top=8)
    found = set(zip(top.node, top.start.dt.strftime("%d %b"), strict=True))
    assert found >= {("SEA", "28 Feb"), ("LGA", "05 Mar"), ("BOS", "06 Mar")}


def test_thirty_dates_in_28_bins():
    totals, _ = np.histogram(np.arange(30).repeat(1000), 28)
    assert sorted(totals) == [1000] * 26 + [2000] * 2


@pytest.mark.parametrize("kind", ["dates alone", "a zone", "numbers"])
def test_the_template_runs_on_other_files(tmp_path, kind):
    table = mt.models.random_blocks(N=24, L=2, d=2, rate=3, rng=0).sample_events(rng=0).to_frame()
    when = pd.Timestamp("2024-03-10") + pd.to_timedelta(table.time * 29, "D")
    options = "layer='layer'"
    if kind == "dates alone":  # a prime number of them, with one layer and awkward names
        table["time"], options = when.dt.strftime("%d/%m/%Y"), "layer=None"
        table[["source", "target"]] = "=$_" + table[["source", "target"]].astype(str) + "^$<"
    elif kind == "a zone":
        table["time"], options = when.dt.tz_localize("UTC"), "tz='Europe/London'"
    table.to_csv(path := tmp_path / "log.csv", sep=";", index=False)
    changes = f"file_events = mt.read_events(path, {options}); FOLDER = path.parent / 'out'"
    names = run_lesson(changes, path=path)
    assert names["your_hist"].total == len(table)
    assert len(pd.read_excel(tmp_path / "out" / "results.xlsx", sheet_name=None)) == 3


def upload(picker, name, text):
    content = memoryview(text.encode())
    file = {"name": name, "type": "", "size": len(content), "last_modified": datetime.now(UTC)}
    picker.controls["file"].value = [file | {"content": content}]


def test_the_picker():
    picker = mt.explore.FilePicker()
    assert picker.events_or("the default") == "the default"
    upload(picker, "log.csv", "Our log\nfrom;to;Time\n<b>;y;01/02/2024\ny;;03/02/2024\n")
    assert "source, target." in picker.message
    picker.controls["source"].label, picker.controls["target"].label = "0: from", "1: to"
    with pytest.raises(ValueError, match="dayfirst="):
        picker.events_or("the default")
    picker.controls["dayfirst"].label = "day first"
    events = picker.events_or("the default")
    assert list(events.nodes) == ["<b>", "y"] and events.time[0].month == 2
    assert "1 with no target" in picker.message and "time=2, dayfirst=True" in picker.message
    assert not any("<b>" in getattr(part, "value", "") for part in picker.widget.children)

    upload(picker, "other.xlsx", "not a workbook")
    with pytest.raises(ValueError, match="other.xlsx"):
        picker.events_or("the default")
    upload(picker, "bare.csv", "a,b,1\nb,c,2\n")
    for k, role in enumerate(["source", "target", "time"]):
        picker.controls[role].value = k
    assert len(picker.events_or(None)) == 2


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2023-01-01", periods=13, freq="MS"),
        pd.bdate_range("2024-03-01", periods=31, tz="Europe/London"),
    ],
    ids=["months", "business days"],
)
def test_the_template_runs_on_coarse_dates_with_no_pattern(dates):
    source, target = np.random.default_rng(0).choice(list("abcdef"), (2, 100 * len(dates)))
    table = pd.DataFrame({"source": source, "target": target, "time": dates.repeat(100)})
    names = run_lesson("file_events = mt.read_events(table)", table=table)
    assert (
        names["your_hist"].total == len(table) and names["node_groups"].nunique() == names["GROUPS"]
    )
    assert names["your_fit"].d == 1 and (len(dates) > 13 or names["your_hist"].M == 1)
