"""The one mechanism behind every explorer: controls, a picture, and a button for fresh data."""

import base64
import threading
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import ipywidgets as widgets
import matplotlib as mpl
from matplotlib.figure import Figure

from ..plots.style import RC
from .canvas import Canvas

__all__ = ["Explorer"]

# JupyterLab may move a slider in one thread while a cell runs in another.
_drawing = threading.RLock()


class Unavailable(Exception):
    """Raised by `draw` for a setting that cannot work. Its sentence replaces the picture."""


class Explorer:
    """A picture that follows its controls. It shows itself as the last line of a cell.

    Parameters
    ----------
    title, alt : str
        What it is, and what the picture shows for a reader who cannot see it.
    controls : dict of widgets
    setup : function (figure) -> axes
        Makes the axes, and all that does not change.
    draw : function (axes, seed, each control's value by its key) -> caption
        Adds the data to the axes. What it added the time before has been removed.
    size : (width, height), in inches
    button : str or None
        The label of the button, which adds one to `seed`.
    play : str, optional
        The key of a control, made by `slider(range(...))`, that can also run by itself.

    Attributes
    ----------
    png : bytes
        The current picture.
    caption : str
        The line under it, or the sentence shown in its place.
    """

    def __init__(
        self,
        title: str,
        *,
        alt: str,
        controls: dict[str, Any],
        setup: Callable[[Figure], Any],
        draw: Callable[..., str],
        size: tuple[float, float] = (9.5, 4.0),
        button: str | None = "Fresh data",
        play: str | None = None,
    ) -> None:
        self.title, self.alt, self.controls, self.seed = title, alt, controls, 0
        self._draw = draw
        with _drawing, mpl.rc_context(RC):
            self._canvas = Canvas(setup, size)
        self.image = widgets.Image(format="png", layout={"max_width": "100%"})
        # An image widget has no alt text, so screen readers get a label of no height.
        self._spoken = widgets.HTML(layout={"height": "0", "overflow": "hidden"})
        row = list(controls.values())
        if play:
            moved = controls[play]
            player = widgets.Play(moved.value, min=moved.min, max=moved.max, interval=200)
            widgets.jslink((player, "value"), (moved, "value"))
            row.append(player)
        if button:
            self.button = widgets.Button(description=button, layout={"width": "auto"})
            self.button.on_click(lambda _: self.fresh_data())
            row.append(self.button)
        self.widget = widgets.VBox(
            [widgets.HBox(row, layout={"flex_flow": "row wrap"}), self.image, self._spoken],
            layout={"align_items": "flex-start"},
        )
        self.redraw()
        # A browser holds back a control's next value until the kernel is done with the last, and
        # then sends only the newest. So drawing inside the callback builds no queue.
        for control in controls.values():
            control.observe(lambda _: self.redraw(), "value")

    @property
    def png(self) -> bytes:
        return bytes(self.image.value)

    def fresh_data(self) -> None:
        """What the button does."""
        self.seed += 1
        self.redraw()

    def redraw(self) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        with _drawing, mpl.rc_context(RC):
            self._canvas.clear()
            try:
                self.caption = self._draw(self._canvas.axes, self.seed, **values)
                self.image.value = self._canvas.picture(self.caption)
            except Unavailable as reason:
                self.caption = str(reason)
                self.image.value = self._canvas.message(self.caption)
            self._spoken.value = escape(f"{self.alt} {self.caption}")

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, and beside it a still picture for wherever no kernel runs."""
        still = {"image/png": base64.b64encode(self.png).decode(), "text/plain": repr(self)}
        return self.widget._repr_mimebundle_(**options) | still, {"image/png": {"alt": self.alt}}

    def __repr__(self) -> str:
        return f"Explorer: {self.title}"


def slider(label: str, values: Iterable[Any], start: Any) -> Any:
    """A slider over a `range`, or over any list of values."""
    look = {"description": label, "style": {"description_width": "initial"}}
    look["layout"] = {"width": f"{215 + 6 * len(label)}px"}
    if isinstance(values, range):
        return widgets.IntSlider(start, min=values[0], max=values[-1], step=values.step, **look)
    return widgets.SelectionSlider(options=list(values), value=start, **look)


def dial(label: str, low: float, high: float, start: float, step: float = 0.1) -> Any:
    """A slider over the real numbers from `low` to `high`."""
    look = {
        "style": {"description_width": "initial"},
        "layout": {"width": f"{215 + 6 * len(label)}px"},
    }
    return widgets.FloatSlider(start, min=low, max=high, step=step, description=label, **look)


def menu(label: str, options: Any, start: Any = None) -> Any:
    """A drop-down list of values, or of the labels in a dict {label: value}."""
    look = {
        "style": {"description_width": "initial"},
        "layout": {"width": "auto", "margin": "2px 14px 2px 2px"},
    }
    control = widgets.Dropdown(options=options, description=label, **look)
    if start is not None:
        control.value = start
    return control


def estimator_menu() -> Any:
    """A choice between the paper's estimator and ours. Its value is a name in `mipp_teach`."""
    return menu("estimator", {"DUASE": "duase", "pooled DUASE": "pooled_duase"})
