"""Upload a file of events, and pick its columns from menus."""

import warnings
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets

from ..events import Events
from ..io.columns import fold
from ..io.files import Options, read_table
from ..io.reader import read_events
from .controls import menu
from .stills import WAKE, WidgetWithStill

__all__ = ["FilePicker"]

ROLES = ("source", "target", "layer", "time")
DATE_ORDERS = {"work it out": None, "day first": True, "month first": False}
PLAIN = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{}</div>'


class FilePicker:
    """An upload button, and a menu for each column. It shows itself as the last line of a cell.

    Attributes
    ----------
    controls : dict of widgets
        Keyed "file", "source", "target", "layer", "time" and "dayfirst".
    message : str
        What it last said: a summary of the events, or what is wrong.
    """

    def __init__(self) -> None:
        self.controls: dict[str, Any] = {"file": widgets.FileUpload(description="Upload")}
        self.controls |= {role: menu(role, {"(none)": None}) for role in ROLES}
        self.controls["dayfirst"] = menu("dates", DATE_ORDERS)
        self._folder = TemporaryDirectory()  # removed with the picker
        self._path: Path | None = None
        self._events: Events | None = None
        self._preview, self._status = widgets.HTML(), widgets.HTML()
        row = widgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self._output = WidgetWithStill([row, self._preview, self._status], repr(self))
        self.widget = self._output.widget
        self._listening = True
        self._say("No file yet.")
        self.controls["file"].observe(lambda _: self._receive(), "value")
        for key in (*ROLES, "dayfirst"):
            self.controls[key].observe(lambda _: self._read(), "value")

    def events_or(self, default: Events) -> Events:
        """The uploaded events, or `default` if nothing has been uploaded."""
        if self._path is None:
            return default
        if self._events is None:
            raise ValueError(f"The uploaded file has not been read. {self.message}")
        return self._events

    def _receive(self) -> None:
        if not self.controls["file"].value:
            return
        upload = self.controls["file"].value[0]
        if self._path is not None:
            self._path.unlink()
        self._path, self._events = Path(self._folder.name) / Path(upload["name"]).name, None
        self._path.write_bytes(upload["content"])
        self._preview.value = ""
        try:
            with warnings.catch_warnings(action="ignore"):  # they come again with the events
                columns = list(read_table(self._path, {}, Options()).values())
        except ValueError as error:
            self._offer([])
            self._say(str(error))
            return
        names = [str(column.name) for column in columns]
        rows = [names, *zip(*(column.iloc[:3] for column in columns), strict=True)]
        cells = ("".join(f"<td>{escape(str(cell))}&emsp;</td>" for cell in row) for row in rows)
        table = "".join(f"<tr>{row}</tr>" for row in cells)
        self._preview.value = PLAIN.format(f'<table style="white-space: nowrap">{table}</table>')
        self._offer(names)
        self._read()

    def _offer(self, names: list[str]) -> None:
        """Fill the menus, and choose any column that is named after its role."""
        self._listening = False
        options = {"(none)": None} | {f"{k}: {name}": k for k, name in enumerate(names)}
        named = {fold(name): k for k, name in enumerate(names)}
        for role in ROLES:
            self.controls[role].options = options
            self.controls[role].value = named.get(role)
        self.controls["dayfirst"].value = None
        self._listening = True

    def _read(self) -> None:
        if self._path is None or not self._listening:
            return
        self._events = None
        chosen = {key: self.controls[key].value for key in (*ROLES, "dayfirst")}
        if missing := [role for role in ("source", "target", "time") if chosen[role] is None]:
            self._say(f"Pick a column for: {', '.join(missing)}. The layer is optional.")
            return
        self._say("Reading...")
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                self._events = read_events(self._path, **chosen)
        except ValueError as error:
            self._say(str(error))
            return
        given = {key: value for key, value in chosen.items() if value is not None or key == "layer"}
        call = ", ".join([repr(self._path.name), *(f"{k}={v}" for k, v in given.items())])
        notes = [str(warning.message) for warning in caught or ()]
        after = ["Now run the cells below.", f"In code, that is mt.read_events({call})"]
        self._say("\n".join([repr(self._events), *notes, *after]))

    def _say(self, message: str) -> None:
        self.message = message
        style = "white-space: pre-wrap; line-height: 1.4"
        self._status.value = PLAIN.format(f'<pre style="{style}">{escape(message)}</pre>')
        asleep = f"The upload button is asleep. {WAKE}"
        if self._path is not None:
            asleep += f" Then upload {self._path.name} again: a notebook does not keep the file."
        self._output.set_still(asleep)

    def _ipython_display_(self) -> None:
        self._output.show()

    def __repr__(self) -> str:
        return "Run this cell for an upload button, and menus to pick the columns."
