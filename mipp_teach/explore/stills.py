"""Showing a widget so that a saved notebook still has something to show without its kernel.

A notebook saves only a widget's id, which means nothing once the kernel is gone. So each widget is
followed by an ordinary output, its still. Two style rules leave just one of the two in sight.
"""

import base64
import threading
from html import escape
from typing import Any

import ipywidgets as widgets
from IPython.display import display

LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"
WAKE = "To wake it, choose Run ▸ Run All Cells."
REST_SECONDS = 0.4  # longer than a player's step, so that no stills are sent during play

# Saved with the still. Where its widget is missing or has lost its kernel, the still takes over.
_STILL_STYLE = """<style>
.jp-OutputArea-child:has(+ * .mipp-still):not(:has(.mipp-live:not(.jupyter-widgets-disconnected)))
    { display: none }
.jp-OutputArea-child:has(.mipp-live.jupyter-widgets-disconnected) + * .mipp-still { display: block }
</style>"""


class WidgetWithStill:
    """A column of widgets, and the still that stands in for it.

    Parameters
    ----------
    children : list of widgets
    name : str
        What is printed where neither can be shown.
    """

    def __init__(self, children: list[Any], name: str) -> None:
        style = widgets.HTML(layout={"display": "none"})
        self.widget = widgets.VBox([*children, style]).add_class("mipp-live")
        self._id, self._name = f"mipp-{self.widget.model_id}", name
        style.value = f"<style>.{self._id} {{ display: none }}</style>"  # hides the still
        self._content: tuple[str, bytes | None, str] = "", None, ""
        self._shown = False
        self._timer: threading.Timer | None = None

    def set_still(self, words: str, png: bytes | None = None, alt: str = "") -> None:
        """Say what the still holds. The notebook gets it once the controls have come to rest."""
        self._content = words, png, alt
        if self._timer is not None:
            self._timer.cancel()
        if self._shown:
            self._timer = threading.Timer(REST_SECONDS, self._send_still, kwargs={"update": True})
            self._timer.start()

    def show(self) -> None:
        display({LIVE_WIDGET: self.widget.get_view_spec()}, raw=True)
        self._send_still(update=False)
        self._shown = True

    def _send_still(self, *, update: bool) -> None:
        words, png, alt = self._content
        data, metadata, picture = {"text/plain": self._name}, {}, ""
        if png is not None:
            data["image/png"] = encoded = base64.b64encode(png).decode()
            metadata["image/png"] = {"alt": alt}
            picture = f'<img src="data:image/png;base64,{encoded}" alt="{escape(alt)}">'
        data["text/html"] = (
            f'{_STILL_STYLE}<div class="mipp-still {self._id} tex2jax_ignore mathjax_ignore">'
            f'<p style="white-space: pre-wrap">{escape(words)}</p>{picture}</div>'
        )
        display(data, metadata=metadata, raw=True, display_id=self._id, update=update)
