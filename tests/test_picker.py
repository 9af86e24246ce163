"""The upload widget's menus reach all that `read_events` can do, also for a large file in Lab."""

from datetime import UTC, datetime

import nbformat
import pandas as pd
from browser import needs_chromium
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect
from test_in_jupyterlab import close_lesson, lab, open_lesson, run_all  # noqa: F401

import mipp_teach as mt
from mipp_teach.classroom.coursework import KERNEL


def picker_with(files, **labels):
    picker, now = mt.explore.FilePicker(), datetime.now(UTC)
    picker.controls["file"].value = [
        {"name": name, "type": "", "size": 0, "last_modified": now, "content": memoryview(content)}
        for name, content in files.items()
    ]
    for key, label in labels.items():
        picker.controls[key].label = label
    return picker


def rows(picker):
    return picker.events_or(None).to_frame().astype(str).to_numpy().tolist()


def test_unix_times_of_contacts_with_no_direction():
    columns = {"time": "0: 0", "source": "1: 1", "target": "2: 2"}
    files = {"contacts.tsv": b"86400\t1\t2\n"}
    picker = picker_with(files, **columns, unit="Unix seconds", network="undirected")
    when = "1970-01-02 00:00:00+00:00"
    assert rows(picker) == [["1", "2", "all", when], ["2", "1", "all", when]]
    assert picker.message.endswith("time=0, unit='s').undirected()")


def test_a_file_for_each_layer_with_counts_a_clock_and_two_kinds_of_node():
    header = b"source,target,time,at,n\n"
    files = {
        "seen.csv": header + b"1,1,2024-01-31,8:30,5",
        "rated.csv": header + b"2,1,2024-02-01,9:00,1",
    }
    picker = picker_with(files, clock="3: at", weight="4: n", network="between two kinds")
    assert rows(picker) == [
        ["source 1", "target 1", "seen", "2024-01-31 08:30:00", "5"],
        ["source 2", "target 1", "rated", "2024-02-01 09:00:00", "1"],
    ]
    assert "{'seen': 'seen.csv', 'rated': 'rated.csv'}" in picker.message


def test_json_and_letters():
    assert rows(picker_with({"log.jsonl": b'{"source": 7, "target": "b", "time": 1}'})) == [
        ["7", "b", "all", "1.0"]
    ]
    saved = "source,target,time\nZoë,Bo,1".encode("cp1252")
    assert rows(picker_with({"log.csv": saved}, encoding="Western European"))[0][0] == "Zoë"


def test_a_workbook_beside_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picker = mt.explore.FilePicker()
    with pd.ExcelWriter("log.xlsx") as book:
        for sheet in "May", "June":
            table = pd.DataFrame({"source": [sheet], "target": "b", "time": 1})
            table.to_excel(book, sheet_name=sheet, index=False)
    picker.controls["again"].click()
    picker.controls["nearby"].label = "log.xlsx"
    picker.controls["sheet"].value = "June"
    assert rows(picker)[0][0] == "June" and picker.name == "log.xlsx"
    picker.controls["again"].click()
    assert picker.events_or("the default") == "the default" and (tmp_path / "log.xlsx").exists()


@needs_chromium
def test_an_upload_of_more_than_10_mb(lab, tmp_path):  # noqa: F811
    page, address, token = lab
    cells = [new_code_cell("import mipp_teach as mt\nmt.explore.FilePicker()")]
    content = {
        "type": "notebook",
        "content": nbformat.from_dict(new_notebook(cells=cells, metadata={"kernelspec": KERNEL})),
    }
    assert page.request.put(f"{address}/api/contents/upload.ipynb?token={token}", data=content).ok
    open_lesson(lab, "upload.ipynb")
    run_all(page)
    (path := tmp_path / "large.csv").write_text("source,target,time\n" + "anna,bo,86400\n" * 10**6)
    with page.expect_file_chooser() as chooser:
        page.locator("button.widget-upload").click()
    chooser.value.set_files(path)
    expect(page.get_by_text("large.csv: 1,000,000 events")).to_be_visible(timeout=60_000)
    page.get_by_label("numbers are").select_option("Unix seconds")
    expect(page.get_by_text("from 1970-01-02")).to_be_visible(timeout=60_000)
    close_lesson(page)
