"""Lesson 10 runs on other files with one cell changed, and its prose is true."""

from datetime import UTC, datetime
from pathlib import Path

import jupytext
import matplotlib
import numpy as np
import pandas as pd
import pytest

import mipp_teach as mt

LESSON = Path(__file__).parents[1] / "notebooks" / "10_your_data.py"
NAMED = {"None,  # your file": "path,  #"}
TOP_LAYERS = {"# your_events = your_events.top": "your_events = your_events.top"}


def run_lesson(edits, **names):
    """Run the code cells, after making these replacements in the one that a reader changes."""
    with matplotlib.rc_context():
        for cell in jupytext.read(LESSON).cells:
            for old, new in edits.items() if "THE ONE CELL" in cell.source else ():
                assert old in cell.source
                cell.source = cell.source.replace(old, new)
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


def saved_answer(topic):
    """What the committed notebook shows. nbval checks that a fresh run shows the same."""
    cells = jupytext.read(LESSON.with_suffix(".ipynb")).cells
    cell = next(cell for cell in cells if cell.source == f"your_survey.{topic}")
    return " ".join(cell.outputs[0].data["text/plain"].split())


def test_on_the_flights_it_finds_the_storm_and_the_earthquake():
    assert "from the US flights" in saved_answer("read")
    for spike in "BOS 5 Mar 2001", "LGA 5 Mar 2001", "SEA 28 Feb 2001":
        assert spike in saved_answer("unusual")


def test_the_forecast_barely_beats_history():
    gain = saved_answer("forecast").partition("The forecast is ")[2].split()[0]
    assert 1 < float(gain) < 1.05


def test_small_airports_fly_to_hubs_and_one_flight_fewer_stands_out():
    flights = mt.datasets.us_flights().to_frame()
    sizes = flights.source.value_counts()
    small = sizes.index[sizes < sizes.median()]
    assert flights[flights.source.isin(small)].target.isin(small).mean() < 0.15
    assert "'SBN': from 1 Mar 2001" in saved_answer("changes")
    south_bend = flights[flights.source == "SBN"]
    daily = south_bend.groupby(south_bend.time.dt.normalize()).size()
    assert daily[:"2001-02-28"].median() - daily["2001-03-01":].median() == 1


def test_thirty_dates_in_28_bins():
    totals, _ = np.histogram(np.arange(30).repeat(1000), 28)
    assert sorted(totals) == [1000] * 26 + [2000] * 2


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_named_file_takes_the_place_of_an_upload_and_is_narrowed_and_saved(tmp_path):
    picker = mt.explore.FilePicker()
    upload(picker, "upload.csv", "source,target,time\nx,y,1\n")
    rows = [f"=a{k % 3};b{k % 4};{k % 28 + 1}/01/2024;{min(k % 5, 2)}" for k in range(100)]
    (path := tmp_path / "named.csv").write_text("\n".join(["from;to;when;kind", *rows, "a;b;;0"]))
    edits = {"layer=None": "layer='kind'", "SAVE_AS = None": "SAVE_AS = path.with_suffix('.xlsx')"}
    survey = run_lesson(NAMED | TOP_LAYERS | edits, path=path, picker=picker)["your_survey"]
    assert survey.read.sentence.startswith("80 events from named.csv, among 7 nodes in 2 layers")
    notes = " ".join(survey.read.notes)
    assert "1 with no time" in notes and "upload.csv was picked too, but is not used" in notes
    saved = pd.read_excel(path.with_suffix(".xlsx"), sheet_name="positions", engine="openpyxl")
    assert set(saved.node) == set(survey.events.nodes) and "=a0" in set(saved.node)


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
