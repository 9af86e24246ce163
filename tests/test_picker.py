"""The upload widget's menus reach all that `read_events` can do, also for a large file in Lab."""

from datetime import UTC, datetime

import nbformat
import pandas as pd
import pytest
from browser import needs_chromium, serving
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect
from test_in_jupyterlab import PANEL, close_lesson, lab, open_lesson, run_all  # noqa: F401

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


def choose_file(page, path):
    with page.expect_file_chooser() as chooser:
        page.locator("button.widget-upload").click()
    chooser.value.set_files(path)


def edit_the_one_cell(page, old, new):
    page.evaluate(
        f"""([old, added]) => {{
            const cells = {PANEL}.content.widgets.map(cell => cell.model.sharedModel)
            const cell = cells.find(cell => cell.source.includes('THE ONE CELL'))
            cell.source = cell.source.replace(old, added) }}""",
        [old, new],
    )


@needs_chromium
def test_lesson_10_follows_an_upload_its_narrowing_and_then_a_named_file(lab, tmp_path):  # noqa: F811
    def reads(words):
        run_all(page)
        expect(page.locator(".jp-OutputArea-output b", has_text=words)).to_be_visible()
        expect(page.locator(".jp-OutputArea-output td", has_text=words)).to_be_visible()

    page = open_lesson(lab, "10_your_data.ipynb")
    # As far as the upload button, and no further: the flights are slow, and are tested elsewhere.
    page.evaluate(
        f"""() => {{ const notebook = {PANEL}.content
            notebook.activeCellIndex = notebook.widgets.findIndex(
                cell => cell.model.sharedModel.source.includes('THE ONE CELL'))
            return window.jupyterapp.commands.execute('notebook:run-all-above') }}"""
    )
    rows = [f"a{k % 3},a{k % 4},{min(k % 5, 2)},2024-01-{k % 20 + 1:02}" for k in range(100)]
    (path := tmp_path / "mine.csv").write_text("\n".join(["who,target,layer,time", *rows]))
    choose_file(page, path)
    page.get_by_label("source", exact=True).select_option("0: who")
    expect(page.get_by_text("100 events from mine.csv")).to_be_visible(timeout=60_000)

    edit_the_one_cell(page, "# your_events = your_events.top", "your_events = your_events.top")
    between = '# your_events = your_events.between("2001-03-01", "2001-03-15")'
    edit_the_one_cell(
        page, between, 'your_events = your_events.between("2024-01-01", "2024-01-11")'
    )
    reads("40 events from mine.csv, among 4 nodes in 2 layers")
    assert page.locator(".jp-RenderedImage img").count() == 7  # too small for groups or layers

    (path := tmp_path / "other.csv").write_text("from,to,when\nx,y,2024-01-05\nx,y,\n")
    edit_the_one_cell(page, "None,  # your file", f"{str(path)!r},  #")
    reads("1 event from other.csv")
    close_lesson(page)


def open_a_picker(server):
    page, address, token = server
    cells = [new_code_cell("import mipp_teach as mt\nmt.explore.FilePicker()")]
    content = {
        "type": "notebook",
        "content": nbformat.from_dict(new_notebook(cells=cells, metadata={"kernelspec": KERNEL})),
    }
    assert page.request.put(f"{address}/api/contents/upload.ipynb?token={token}", data=content).ok
    run_all(open_lesson(server, "upload.ipynb"))
    return page


@pytest.fixture
def large(tmp_path):
    """A file of 14 MB."""
    (path := tmp_path / "large.csv").write_text("source,target,time\n" + "anna,bo,86400\n" * 10**6)
    return path


@needs_chromium
def test_an_upload_of_more_than_10_mb(lab, large):  # noqa: F811
    page = open_a_picker(lab)
    choose_file(page, large)
    expect(page.get_by_text("1,000,000 events from large.csv")).to_be_visible(timeout=60_000)
    page.get_by_label("numbers are").select_option("Unix seconds")
    expect(page.get_by_text("from 1970-01-02")).to_be_visible(timeout=60_000)
    close_lesson(page)


@needs_chromium
def test_an_upload_over_the_servers_limit_blocks_nothing(lab, large, tmp_path):  # noqa: F811
    """A plain JupyterLab, as on a hub that was not set up for the course, drops it."""
    options = ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None", "--allow-root"]
    with serving(tmp_path, *options, module="jupyterlab", cwd=tmp_path) as server:
        page = open_a_picker((lab[0], *server))
        (small := tmp_path / "small.csv").write_text("source,target,time\na,b,1\n")
        choose_file(page, small)
        expect(page.get_by_text("1 event from small.csv")).to_be_visible(timeout=60_000)
        with page.expect_websocket():  # the server hangs up, and the page connects again
            choose_file(page, large)
        expect(page.get_by_text("the file is over this server's limit")).to_be_visible()
        page.get_by_role("button", name="Start again").click()
        expect(page.get_by_text("No file yet.")).to_be_visible(timeout=60_000)
        choose_file(page, small)
        expect(page.get_by_text("1 event from small.csv")).to_be_visible(timeout=60_000)
        expect(page.get_by_label("or a file in this folder")).to_contain_text("large.csv")
        close_lesson(page)
