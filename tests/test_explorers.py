"""What holds for every explorer. An error in a callback propagates, and so fails the test."""

import io

import nbformat
import numpy as np
import pytest
from build_widgets import explorer_names, page, path
from PIL import Image

import mipp_teach as mt
from mipp_teach.explore.controls import choices, slider
from mipp_teach.explore.explorer import Unavailable

every_explorer = pytest.mark.parametrize("name", explorer_names())


def ends(control):
    values = list(choices(control).values())
    return values if len(values) <= 4 else [values[0], values[-1]]


def pixels(explorer):
    return np.asarray(Image.open(io.BytesIO(explorer.png)))


def shows_something(explorer):
    return (
        explorer.caption and "nan" not in explorer.caption.split() and pixels(explorer).min() < 99
    )


@every_explorer
def test_each_control_changes_the_picture_and_works_at_both_ends(name):
    explorer = getattr(mt.explore, name)()
    for key, control in explorer.controls.items():
        start, pictures = control.value, {explorer.png}
        for value in ends(control):
            control.value = value
            assert shows_something(explorer), (key, value)
            pictures.add(explorer.png)
        assert len(pictures) > 1, key
        control.value = start


@every_explorer
def test_all_controls_at_their_ends_together(name):
    explorer = getattr(mt.explore, name)()
    for end in 0, -1:
        for control in explorer.controls.values():
            control.value = ends(control)[end]
            assert shows_something(explorer)


@every_explorer
def test_the_button_draws_fresh_data(name):
    explorer = getattr(mt.explore, name)()
    before = explorer.png
    explorer.button.click()
    assert explorer.png != before


@every_explorer
def test_its_app_is_in_step(name):
    assert nbformat.read(path(name), 4) == page(name), "run build_widgets.py"


def toy():
    def draw(ax, seed, x):
        if x == 0:
            raise Unavailable("Zero costs $5 or $6.")
        if x == 9:
            raise KeyError("a bug")
        ax.plot([0, x])
        ax.set_ylim(0, 5 if x < 5 else 10)
        return f"x is {x}"

    controls = {"x": slider("x", range(10), 1)}
    return mt.explore.Explorer(
        "toy", alt="A line.", controls=controls, setup=lambda f: f.subplots(), draw=draw
    )


def test_a_picture_keeps_no_trace_of_earlier_ones():
    explorer = toy()
    explorer.controls["x"].value = 2
    first = pixels(explorer)
    for x in 3, 7, 0, 2:
        explorer.controls["x"].value = x
    np.testing.assert_array_equal(pixels(explorer), first)


def test_a_setting_that_cannot_work_gets_a_sentence_and_a_bug_surfaces():
    explorer = toy()
    explorer.controls["x"].value = 0
    assert explorer.caption == "Zero costs $5 or $6." and shows_something(explorer)
    with pytest.raises(KeyError):
        explorer.controls["x"].value = 9
