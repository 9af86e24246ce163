"""The one mechanism behind every explorer: controls, a picture, and a button for fresh data."""

import threading
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as widgets
import matplotlib as mpl
from matplotlib.figure import Figure

from .._numerics import arguments
from ..plots.style import RC
from .canvas import Canvas
from .controls import choices, laid_out, value_label
from .stills import WAKE, WidgetWithStill

__all__ = ["Explorer"]

# JupyterLab may move a slider in one thread while a cell runs in another.
_drawing = threading.RLock()


class Unavailable(Exception):
    """Raised by `draw` for a setting that cannot work. Its sentence replaces the picture."""


class Caption:
    """What `draw` returns: the line under the picture, and by name the numbers behind it."""

    def __init__(self, text: str, **numbers: Any) -> None:
        self.text, self.numbers = text, numbers


class Explorer:
    """A picture that follows its controls. It shows itself as the last line of a cell.

    Parameters
    ----------
    title, alt : str
        What it is, and what the picture shows for a reader who cannot see it.
    controls : dict of widgets
    setup : function (figure) -> axes
        Makes the axes, and all that does not change.
    draw : function (axes, seed, each control's value by its key) -> Caption or str
        Adds the data to the axes. What it added the time before has been removed.
    size : (width, height), in inches
    button : str or None
        The label of the button, which adds one to `seed`.
    play : str, optional
        The key of a slider that can also run by itself.
    history : dict, optional
        Where `draw` keeps what it shows of earlier settings. `forget` empties it.
    asked : dict, optional
        The values that the lesson's text asks for, as {key: [value, ...]}. The site offers only
        some of each control's values, and these are always among them.
    presses : int
        How often the text asks for the button to be pressed. With 0, the site has no button.

    Attributes
    ----------
    png : bytes
        The current picture.
    caption : str
        The line under it, or the sentence shown in its place.
    numbers : dict
        The results behind the caption, unrounded. Empty at a setting that cannot work.
    widget : widget
        The controls and the picture.

    Examples
    --------
    >>> from mipp_teach import explore
    >>> explore.bias_and_variance().set(rate=3200).numbers["best_M"]
    19
    """

    def __init__(
        self,
        title: str,
        *,
        alt: str,
        controls: dict[str, Any],
        setup: Callable[[Figure], Any],
        draw: Callable[..., Caption | str],
        size: tuple[float, float] = (9.5, 4.0),
        button: str | None = "Fresh data",
        play: str | None = None,
        history: dict[Any, Any] | None = None,
        asked: dict[str, list[Any]] | None = None,
        presses: int = 0,
    ) -> None:
        self.title, self.alt, self.controls, self.seed = title, alt, controls, 0
        self.size, self.play = size, play
        self.asked, self.presses = asked or {}, presses
        self._setup, self._draw = setup, draw
        self._history = {} if history is None else history
        self._following = True
        self.image = widgets.Image(format="png", layout={"max_width": "100%"})
        # An image widget has no alt text, so screen readers get a label of no height.
        self._spoken = widgets.HTML(layout={"height": "0", "overflow": "hidden"})
        row = [laid_out(control, playable=key == play) for key, control in controls.items()]
        if button:
            self.button = widgets.Button(description=button, layout={"width": "auto"})
            self.button.on_click(lambda _: self.fresh_data())
            row.append(self.button)
        panel = widgets.HBox(row, layout={"flex_flow": "row wrap", "align_items": "center"})
        self._output = WidgetWithStill([panel, self.image, self._spoken], repr(self))
        self.widget = self._output.widget
        self.widget.layout.align_items = "flex-start"
        self.resize()
        # A browser holds back a control's next value until the kernel is done with the last, and
        # then sends only the newest. So drawing inside the callback builds no queue.
        for control in controls.values():
            control.observe(self._follow, "value")

    @property
    def png(self) -> bytes:
        return bytes(self.image.value)

    @property
    def settings(self) -> dict[str, Any]:
        """Each control's present value, by its key."""
        return {key: control.value for key, control in self.controls.items()}

    @property
    def choices(self) -> dict[str, dict[str, Any]]:
        """All that each control offers, in order: {key: {label: value}}."""
        return {key: choices(control) for key, control in self.controls.items()}

    def set(self, **settings: Any) -> "Explorer":
        """Move several controls, by their keys, and then redraw once. Returns the explorer."""
        for key in settings:
            arguments.one_of("A control's key", key, self.controls)
        with _drawing:
            self._following = False
            try:
                for key, value in settings.items():
                    self.controls[key].value = value
            finally:
                self._following = True
                self.redraw()
        return self

    def fresh_data(self) -> None:
        """What the button does."""
        self.seed += 1
        self.redraw()

    def forget(self) -> None:
        """Undo the button, and drop the marks of earlier settings, from the next picture on."""
        self.seed = 0
        self._history.clear()

    def resize(self, size: tuple[float, float] | None = None, *, dpi: float = 100) -> None:
        """Draw at another size, in inches, or resolution. Text keeps its size in points."""
        self.size = size or self.size
        with _drawing, mpl.rc_context(RC):
            self._canvas = Canvas(self._setup, self.size, dpi)
            self.redraw()

    def is_cut_off(self) -> bool:
        """Whether the present size is too small for a title, a label or a legend."""
        with _drawing, mpl.rc_context(RC):
            return self._canvas.is_cut_off()

    def redraw(self) -> None:
        with _drawing, mpl.rc_context(RC):
            self._canvas.clear()
            try:
                result = self._draw(self._canvas.axes, self.seed, **self.settings)
            except Unavailable as reason:
                self.caption, self.numbers = str(reason), dict[str, Any]()
                self.image.value = self._canvas.message(self.caption)
            else:
                caption = Caption(result) if isinstance(result, str) else result
                self.caption, self.numbers = caption.text, caption.numbers
                self.image.value = self._canvas.picture(self.caption)
            self._spoken.value = escape(f"{self.alt} {self.caption}")
            self._output.set_still(self._asleep(), self.png, self.alt)

    def _follow(self, _: Any) -> None:
        if self._following:
            self.redraw()

    def _asleep(self) -> str:
        """The words over the picture in a notebook that has been reopened."""
        settings = "; ".join(f"{c.description}: {value_label(c)}" for c in self.controls.values())
        return f"This explorer is asleep. {WAKE}\n{settings}"

    def _ipython_display_(self) -> None:
        self._output.show()

    def __repr__(self) -> str:
        return f"Explorer: {self.title}"
