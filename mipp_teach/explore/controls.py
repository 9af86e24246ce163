"""Sliders and menus, and how a slider is laid out with its name and its value."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets
import numpy as np

PLAY_INTERVAL = 200  # milliseconds: twice the time that we allow for a picture
WHOLE_LABEL = {"description_width": "initial"}


def slider(label: str, values: Iterable[Any], start: Any) -> Any:
    """A slider over a `range`, a list of values, or the labels in a dict {label: value}."""
    if isinstance(values, range):
        first, last = values[0], values[-1]
        return widgets.IntSlider(start, min=first, max=last, step=values.step, description=label)
    options = values if isinstance(values, dict) else list(values)
    return widgets.SelectionSlider(options=options, value=start, description=label)


def dial(label: str, low: float, high: float, start: float, step: float = 0.1) -> Any:
    """A slider over the real numbers from `low` to `high`."""
    return widgets.FloatSlider(start, min=low, max=high, step=step, description=label)


def menu(label: str, options: Any, start: Any = None) -> Any:
    """A drop-down list of values, or of the labels in a dict {label: value}."""
    layout = {"width": "auto", "margin": "5px 14px 5px 2px"}
    control = widgets.Dropdown(options=options, description=label, style=WHOLE_LABEL, layout=layout)
    if start is not None:
        control.value = start
    return control


def estimator_menu() -> Any:
    """A choice between the paper's estimator and ours. Its value is a name in `mipp_teach`."""
    return menu("estimator", {"DUASE": "duase", "pooled DUASE": "pooled_duase"})


def choices(control: Any) -> dict[str, Any]:
    """All that a control offers, in order, as {label: value}.

    >>> choices(dial("shear", -0.1, 0.1, 0))
    {'-0.1': -0.1, '0': 0.0, '0.1': 0.1}
    """
    if isinstance(control, widgets.Checkbox):
        return {"off": False, "on": True}
    if isinstance(control, widgets.IntSlider | widgets.FloatSlider):
        steps = round((control.max - control.min) / control.step)
        # Rounding removes the error of the sum, and adding 0 turns -0.0 into 0.0.
        values = [round(control.min + k * control.step, 10) + 0 for k in range(steps + 1)]
        return {f"{value:g}": value for value in values}
    if isinstance(control.options, dict):
        return dict(control.options)
    return dict(item if isinstance(item, tuple) else (str(item), item) for item in control.options)


def value_label(control: Any) -> str:
    """A control's present value, as a reader sees it."""
    return getattr(control, "label", None) or f"{round(control.value, 10) + 0:g}"


def laid_out(control: Any, *, playable: bool = False) -> Any:
    """A slider in a frame of its own, after its name and a box to type in. Others are unchanged."""
    if not isinstance(control, widgets.IntSlider | widgets.FloatSlider | widgets.SelectionSlider):
        return control
    parts = [_value_box(control), control]
    control.readout = False
    control.style.description_width = "0"  # the box shows the name
    control.layout.width = "140px"
    if playable:
        parts.append(_player(control))
    frame = {"border": "1px solid #bbb", "margin": "2px 8px 2px 0", "padding": "0 6px"}
    return widgets.HBox(parts, layout=frame).add_class("mipp-control")


def _value_box(control: Any) -> Any:
    """A box that shows a slider's value. Typing in it moves the slider to the nearest choice.

    The readout of ipywidgets will not do: beside a list of values, it ignores what is typed.
    """
    box = widgets.Text(description=control.description, continuous_update=False, style=WHOLE_LABEL)
    longest = max(map(len, choices(control)))
    box.layout.width = f"{len(control.description) + longest + 4}ch"

    def show(_: Any = None) -> None:
        box.value = value_label(control)

    def read(_: Any) -> None:
        if box.value != value_label(control):
            control.value = _nearest(box.value, choices(control), otherwise=control.value)
            show()

    show()
    control.observe(show, "value")
    box.observe(read, "value")
    return box


def _nearest(typed: str, options: dict[str, Any], otherwise: Any) -> Any:
    """The option nearest to a typed number or, among named options, the first with those words."""
    try:
        numbers = np.array([float(label) for label in options])
        number = float(typed.replace("−", "-"))
    except ValueError:
        words = set(typed.lower().split())
        named = (value for label, value in options.items() if words <= set(label.lower().split()))
        return next(named, otherwise) if words else otherwise
    if not np.isfinite(number):
        return otherwise
    return list(options.values())[np.abs(numbers - number).argmin()]


def _player(control: Any) -> Any:
    """Buttons that run a slider by itself, for as long as they are on a page."""
    if isinstance(control, widgets.SelectionSlider):
        moved, limits = "index", {"min": 0, "max": len(control.options) - 1}
    else:
        moved, limits = "value", {"min": control.min, "max": control.max, "step": control.step}
    player = widgets.Play(getattr(control, moved), interval=PLAY_INTERVAL, **limits)
    widgets.jslink((player, "value"), (control, moved))

    def stop_if_unseen(views: Any) -> None:
        if views.new == 0:
            player.playing = False

    # A player's clock runs in the browser, and outlives the output that showed it.
    player._view_count = 0  # a number, in place of None, asks the browser to count the views
    player.observe(stop_if_unseen, "_view_count")
    return player
