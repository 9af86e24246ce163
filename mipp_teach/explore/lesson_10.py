"""Upload a file of events, and pick its columns from menus."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
import pandas as pd

from ..events import Events
from ..io.datasets import us_flights
from ..io.reader import glimpse, read_events
from .controls import menu
from .stills import WAKE, WidgetWithStill

__all__ = ["FilePicker"]

NONE = {"(none)": None}
COLUMNS = ("source", "target", "layer", "time", "clock", "weight")
LABELS = {"clock": "time of day", "weight": "count"}
SETTINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "network": (
        "events are",
        {"directed": "directed", "undirected": "undirected", "between two kinds": "bipartite"},
    ),
    "dayfirst": ("dates", {"work it out": None, "day first": True, "month first": False}),
    "unit": (
        "numbers are",
        {
            "work it out": None,
            "Unix seconds": "s",
            "Unix milliseconds": "ms",
            "Unix microseconds": "us",
            "Unix nanoseconds": "ns",
            "Excel dates": "excel",
            "plain numbers": "number",
        },
    ),
    "encoding": (
        "letters",
        {
            "work it out": None,
            "Western European": "cp1252",
            "Central European": "cp1250",
            "Cyrillic": "cp1251",
            "Turkish": "cp1254",
            "Baltic": "cp1257",
        },
    ),
}
NOT_DATA = {".ipynb", ".py", ".md", ".toml", ".png", ".pdf", ".html"}
LARGE_FILES = (
    "If nothing happens after an upload, the file is over this server's limit: 250 MB if the "
    "course started it, and otherwise often 10 MB. Drag the file into the list of files at the "
    "left of JupyterLab, which takes larger ones. Press Start again, and pick it from the menu."
)
PLAIN = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{}</div>'


class FilePicker:
    """An upload button, and a menu for each column. It shows itself as the last line of a cell.

    Several files uploaded at once become a layer each.

    Attributes
    ----------
    controls : dict of widgets
        "file", "nearby" (the files beside the notebook) and "again" choose the file. "sheet",
        "source", "target", "layer", "time", "clock" and "weight" choose its columns. "network",
        "dayfirst", "unit" and "encoding" say how to read them.
    message : str
        What it last said: a summary of the events, or what is wrong.
    """

    def __init__(self) -> None:
        self.controls: dict[str, Any] = {"sheet": menu("sheet", NONE)}
        self.controls |= {role: menu(LABELS.get(role, role), NONE) for role in COLUMNS}
        self.controls |= {key: menu(*setting) for key, setting in SETTINGS.items()}
        wrapped = {"flex_flow": "row wrap", "align_items": "center"}
        self._menus = widgets.HBox(list(self.controls.values()), layout=wrapped)
        self._listening = True
        for key, control in self.controls.items():
            control.observe(self._show_sheet if key == "sheet" else self._read, "value")
        self.controls["nearby"] = menu("or a file in this folder", NONE)
        self.controls["nearby"].observe(self._open_nearby, "value")
        self.controls["again"] = widgets.Button(description="Start again")
        self.controls["again"].on_click(self._start_again)

        self._folder = TemporaryDirectory()  # removed with the picker
        self._paths: list[Path] = []
        self._sheets: dict[str, pd.DataFrame] = {}
        self._events: Events | None = None
        self._top = widgets.HBox(layout=wrapped)
        self._preview, self._status = widgets.HTML(), widgets.HTML()
        advice = widgets.HTML(f'<p style="line-height: 1.4; opacity: 0.8">{LARGE_FILES}</p>')
        parts = [self._top, advice, self._preview, self._menus, self._status]
        self._output = WidgetWithStill(parts, repr(self))
        self.widget = self._output.widget
        self._start_again()

    @property
    def name(self) -> str | None:
        """The file or files in use, if there are any."""
        return ", ".join(path.name for path in self._paths) or None

    def read(self, file: Any = None, **options: Any) -> Events:
        """The events of one source, which their summary names.

        That is `file`, read by `read_events` with these options. If `file` is None, it is the
        upload, read as the menus say, or failing that the US flights. Warnings become notes.
        """
        if file is None:
            return self._uploaded() if self._paths else replace(us_flights(), name="the US flights")
        events = _read_with_notes(file, options)
        unused = [f"the file {self.name} was picked too, but is not used"] if self._paths else []
        return replace(events, notes=(*events.notes, *unused))

    def events_or(self, default: Events) -> Events:
        """The uploaded events, or `default` if nothing has been uploaded."""
        return self._uploaded() if self._paths else default

    def _uploaded(self) -> Events:
        if self._events is None:
            raise ValueError(f"The uploaded file has not been read. {self.message}")
        return self._events

    def _start_again(self, _: Any = None) -> None:
        # A button whose upload was too large waits for an answer for ever, so make a new one.
        if "file" in self.controls:
            self.controls["file"].close()
        self.controls["file"] = widgets.FileUpload(description="Upload", multiple=True)
        self.controls["file"].observe(self._receive, "value")
        self._top.children = [self.controls[key] for key in ("file", "nearby", "again")]
        files = (path for path in sorted(Path.cwd().glob("[!.]*")) if path.is_file())
        with self._quietly():
            nearby = {path.name: path for path in files if path.suffix not in NOT_DATA}
            self.controls["nearby"].options = NONE | nearby
            self.controls["nearby"].index = 0
        self._open([])

    def _receive(self, uploads: Any) -> None:
        if not uploads.new:
            return
        self._folder.cleanup()
        self._folder = TemporaryDirectory()
        paths = [Path(self._folder.name) / Path(upload["name"]).name for upload in uploads.new]
        for path, upload in zip(paths, uploads.new, strict=True):
            path.write_bytes(upload["content"])
        with self._quietly():
            self.controls["nearby"].index = 0
        self._open(paths)

    def _open_nearby(self, choice: Any) -> None:
        if self._listening:
            self._open([choice.new] if choice.new else [])

    def _open(self, paths: list[Path]) -> None:
        """Forget the last file, and show the first rows of this one."""
        self._paths, self._sheets, self._events = paths, {}, None
        self._preview.value, self._menus.layout.display = "", "none"
        if not paths:
            return self._say("No file yet.")
        try:
            with warnings.catch_warnings(action="ignore"):  # they come again with the events
                self._sheets = glimpse(paths[0])
        except (ValueError, OSError) as error:
            return self._say(str(error))
        if not self._sheets:
            return self._say(f"{self.name} is empty.")
        with self._quietly():
            for key in SETTINGS:
                self.controls[key].index = 0
            self.controls["sheet"].options = list(self._sheets)
            self.controls["sheet"].value = max(self._sheets, key=lambda s: len(self._sheets[s]))
        self.controls["sheet"].layout.display = None if len(self._sheets) > 1 else "none"
        self.controls["layer"].layout.display = None if len(paths) == 1 else "none"
        self._menus.layout.display = None
        self._show_sheet()

    def _show_sheet(self, _: Any = None) -> None:
        """Fill the menus, and choose any column that is named after its role."""
        if not self._listening:
            return
        table = self._sheets[self.controls["sheet"].value]
        names = [str(name) for name in table.columns]
        self._preview.value = _as_html([names, *table[:3].to_numpy(object).tolist()])
        named = {name.strip().lower(): k for k, name in enumerate(names)}
        with self._quietly():
            for role in COLUMNS:
                self.controls[role].options = NONE | {f"{k}: {n}": k for k, n in enumerate(names)}
                self.controls[role].index = 0 if role in LABELS else named.get(role, -1) + 1
        self._read()

    def _read(self, _: Any = None) -> None:
        if not (self._listening and self._sheets):
            return
        self._events = None
        needed = ("source", "target", "time")
        if missing := [role for role in needed if self.controls[role].value is None]:
            return self._say(f"Pick a column for: {', '.join(missing)}. The others are optional.")
        self._say(f"Reading {self.name}...")
        options, both_ways = self._options(), self.controls["network"].value == "undirected"
        given = [repr(self._data(lambda path: path.name))]
        given += [f"{key}={value!r}" for key, value in options.items()]
        call = f"mt.read_events({', '.join(given)})" + ".undirected()" * both_ways
        try:
            events = _read_with_notes(self._data(Path), options)
        except (ValueError, TypeError, OSError) as error:
            return self._say(f"{error}\nFor an option that has no menu, start from {call}")
        self._events = events.undirected() if both_ways else events
        self._say(f"{self._events!r}\nNow run the cells below.\nIn code, that is {call}")

    def _data(self, spell: Any) -> Any:
        """The one file, or else a dict with a layer for each."""
        if len(self._paths) == 1:
            return spell(self._paths[0])
        layers = [path.name.partition(".")[0] for path in self._paths]
        if len(set(layers)) < len(layers):
            layers = [path.name for path in self._paths]
        return dict(zip(layers, map(spell, self._paths), strict=True))

    def _options(self) -> dict[str, Any]:
        """What the menus say, as arguments of `read_events`."""
        chosen = {key: self.controls[key].value for key in (*COLUMNS, *SETTINGS)}
        if (clock := chosen.pop("clock")) is not None:
            chosen["time"] = chosen["time"], clock
        if len(self._paths) > 1:
            del chosen["layer"]
        if chosen.pop("network") == "bipartite":
            chosen["bipartite"] = True
        if len(self._sheets) > 1:
            chosen["sheet"] = self.controls["sheet"].value
        return {key: value for key, value in chosen.items() if value is not None or key == "layer"}

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Change several menus, without reading the file after each."""
        self._listening = False
        try:
            yield
        finally:
            self._listening = True

    def _say(self, message: str) -> None:
        self.message = message
        style = "white-space: pre-wrap; line-height: 1.4"
        self._status.value = PLAIN.format(f'<pre style="{style}">{escape(message)}</pre>')
        asleep = f"The upload button is asleep. {WAKE}"
        if self._paths:
            asleep += f" Then upload {self.name} again: a notebook does not keep the file."
        self._output.set_still(asleep)

    def _ipython_display_(self) -> None:
        self._output.show()

    def __repr__(self) -> str:
        return "Run this cell for an upload button, and menus to pick the columns."


def _read_with_notes(data: Any, options: dict[str, Any]) -> Events:
    """`read_events`, with the names of the files, and its warnings among the events' notes."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", "Left out")  # a summary counts those rows already
        events = read_events(data, **options)
    parts = data.values() if isinstance(data, Mapping) else [data]
    names = [Path(part).name if isinstance(part, str | PathLike) else "a table" for part in parts]
    notes = [str(w.message) for w in caught or () if issubclass(w.category, UserWarning)]
    return replace(events, name=", ".join(dict.fromkeys(names)), notes=(*events.notes, *notes))


def _as_html(rows: list[list[Any]]) -> str:
    cells = ("".join(f"<td>{escape(str(cell)[:60])}&emsp;</td>" for cell in row) for row in rows)
    table = "".join(f"<tr>{row}</tr>" for row in cells)
    return PLAIN.format(f'<table style="white-space: nowrap">{table}</table>')
