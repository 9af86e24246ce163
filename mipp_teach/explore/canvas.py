"""A figure that redraws quickly: its axes are painted once, and only the data on each move."""

import io
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..plots.style import COLOURS

CAPTION_LINES, CAPTION_INCHES = 2, 0.5
CHARACTERS_PER_INCH = 11.5
CAPTION: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
NOTE: dict[str, Any] = {"ha": "right", "va": "top", "size": 10, "color": COLOURS[5], "zorder": 9}


class Canvas:
    """`setup(figure)` makes the axes and all that stays. Anything added later is data."""

    def __init__(
        self, setup: Callable[[Figure], Any], size: tuple[float, float], dpi: float
    ) -> None:
        self.figure = Figure(size, dpi=dpi, facecolor="white")
        self.agg = FigureCanvasAgg(self.figure)
        self.figure.set_layout_engine("constrained", rect=self._plot_area())
        self.axes = setup(self.figure)
        self.fixed = set(self._artists())
        self.painted_for: list[Any] | None = None  # the axes' state when they were last painted

    def clear(self) -> None:
        for artist in self._data():
            artist.remove()
        for ax in self.figure.axes:
            ax.containers.clear()
            ax.set_prop_cycle(None)
            if ax.get_autoscalex_on() or ax.get_autoscaley_on():
                ax.relim()

    def picture(self, caption: str) -> bytes:
        """The axes, the data and a caption, as a PNG."""
        self._count_hidden_points()
        data = self._data()
        if self.painted_for is None:  # lay out once, so that nothing shifts while a slider moves
            for _ in range(3):  # axes of fixed aspect take a few passes to settle
                self.figure.draw_without_rendering()
            self.figure.set_layout_engine("none")
        if (state := self._axes_state()) != self.painted_for:
            for artist in data:
                artist.set_visible(False)
            self.agg.draw()
            self.background, self.painted_for = self.agg.copy_from_bbox(self.figure.bbox), state
            for artist in data:
                artist.set_visible(True)
        self.agg.restore_region(self.background)
        for artist in sorted(data, key=Artist.get_zorder):
            self.figure.draw_artist(artist)
        return self._png(caption, height=CAPTION_INCHES / 2 / self.figure.get_figheight())

    def message(self, sentence: str) -> bytes:
        """A sentence in place of the picture, as a PNG."""
        np.asarray(self.agg.get_renderer().buffer_rgba())[:] = 255
        return self._png(sentence, height=0.5)

    def is_cut_off(self) -> bool:
        """Whether a title, a label or a legend reaches past the figure's edge."""
        drawn, whole = self.figure.get_tightbbox(), self.figure.bbox_inches
        return not (whole.contains(*drawn.min) and whole.contains(*drawn.max))

    def _count_hidden_points(self) -> None:
        """Limits hold still while a slider moves, so each panel says how many points they hide."""
        for ax in self.figure.axes:
            (left, right), (bottom, top) = ax.get_xbound(), ax.get_ybound()
            dots = [line for line in ax.lines if line.get_linestyle() == "None"]
            x, y = np.vstack([np.empty((0, 2)), *(line.get_xydata() for line in dots)]).T
            if hidden := np.count_nonzero((x < left) | (x > right) | (y < bottom) | (y > top)):
                note = f"{hidden:,} off the chart"
                ax.text(0.98, 0.98, note, transform=ax.transAxes, **NOTE)

    def _png(self, words: str, height: float) -> bytes:
        room = width = int(CHARACTERS_PER_INCH * self.figure.get_figwidth())
        while len(textwrap.wrap(words, width)) > CAPTION_LINES:  # smaller type, in longer lines
            width += 1
        text = self.figure.text(0.5, height, textwrap.fill(words, width), **CAPTION)
        text.set_fontsize(float(text.get_fontsize()) * room / width)
        self.figure.draw_artist(text)
        text.remove()
        file = io.BytesIO()
        pixels = Image.fromarray(np.asarray(self.agg.buffer_rgba())).convert("RGB")
        pixels.save(file, "png", compress_level=1)
        return file.getvalue()

    def _plot_area(self) -> tuple[float, float, float, float]:
        """The left, bottom, width and height of what lies above the caption, from 0 to 1."""
        caption = CAPTION_INCHES / self.figure.get_figheight()
        return 0.005, caption, 0.985, 0.985 - caption

    def _artists(self) -> list[Artist]:
        return [
            artist
            for ax in self.figure.axes
            for kind in (ax.images, ax.collections, ax.patches, ax.lines, ax.texts, [ax.legend_])
            for artist in kind
            if artist is not None
        ]

    def _data(self) -> list[Artist]:
        return [artist for artist in self._artists() if artist not in self.fixed]

    def _axes_state(self) -> list[Any]:
        """All that the painted background depends on."""
        state: list[Any] = [self.figure.get_suptitle()]
        for ax in self.figure.axes:
            state += [ax.get_xlim(), ax.get_ylim(), ax.get_title(), ax.axison, ax.get_aspect()]
            for axis in ax.xaxis, ax.yaxis:
                ticks = axis.get_majorticklocs()
                state += [axis.get_label_text(), axis.get_scale(), list(ticks)]
                state += axis.get_major_formatter().format_ticks(list(ticks))
        return state
