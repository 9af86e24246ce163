"""What holds for every explorer. An error in a callback propagates, and so fails the test."""

import io

import numpy as np
import pytest
from build_widgets import explorer_names
from PIL import Image

import mipp_teach as mt
from mipp_teach.explore.controls import choices, dial, slider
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


def toy(control=None):
    def draw(ax, seed, x):
        if x == 0:
            raise Unavailable("Zero costs $5 or $6.")
        if x == 9:
            raise KeyError("a bug")
        ax.plot([0, x], "o")
        ax.set_ylim(0, 5 if x < 5 else 10)
        return f"x is {x}"

    controls = {"x": control or slider("x", range(10), 1)}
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


def typed(explorer, name, text):
    frames = explorer.widget.children[0].children
    [box] = [
        part.children[0]
        for part in frames
        if explorer.controls[name] in getattr(part, "children", ())
    ]
    box.value = text
    return box.value


@pytest.mark.parametrize(
    ("control", "text", "shown", "value"),
    [
        (lambda: slider("x", range(2, 9, 2), 4), "6.9", "6", 6),
        (lambda: slider("x", range(2, 9, 2), 4), "1e9", "8", 8),
        (lambda: slider("x", [1, 3, 8], 3), "nan", "3", 3),
        (lambda: slider("x", [1, 3, 8], 3), "", "3", 3),
        (lambda: dial("x", -0.5, 0.5, 0), "−0.21", "-0.2", -0.2),
        (lambda: slider("x", {"Mon 5 Mar": 1, "Thu 15 Mar": 2}, 2), "mar 5", "Mon 5 Mar", 1),
    ],
)
def test_a_typed_value_goes_to_the_nearest_choice(control, text, shown, value):
    explorer = toy(control())
    assert typed(explorer, "x", text) == shown and explorer.caption == f"x is {value}"


def test_set_moves_several_controls_and_draws_once():
    explorer, pictures = mt.explore.frames(), []
    explorer.image.observe(pictures.append, "value")
    assert explorer.set(stretch=1, turn=10).settings == {"stretch": 1, "shear": 0, "turn": 10}
    assert len(pictures) == 1
    with pytest.raises(ValueError, match="'stretch', 'shear', 'turn'; got 'N'"):
        explorer.set(N=3)


@every_explorer
def test_once_it_forgets_a_picture_depends_on_the_settings_alone(name):
    explorer = getattr(mt.explore, name)()
    opening, picture = explorer.settings, explorer.png
    key, control = next(iter(explorer.controls.items()))
    explorer.set(**{key: ends(control)[0]}).fresh_data()
    explorer.forget()
    assert explorer.set(**opening).png == picture and explorer.numbers


def test_an_explorer_can_be_drawn_larger():
    explorer = toy()
    explorer.resize((4, 2), dpi=150)
    assert pixels(explorer).shape == (300, 600, 3)


def test_a_long_caption_is_set_smaller_and_stays_under_the_axes():
    explorer = toy()
    short = pixels(explorer)
    long = np.asarray(Image.open(io.BytesIO(explorer._canvas.picture("A long caption. " * 20))))
    rows, columns = (long != short).any(axis=2).nonzero()
    assert rows.min() >= 350 and rows.max() < 399 and 0 < columns.min() < columns.max() < 949


def notes(explorer):
    texts = (text.get_text() for ax in explorer._canvas.figure.axes for text in ax.texts)
    return [text for text in texts if "off the chart" in text]


def test_points_beyond_the_limits_are_counted():
    explorer = toy(slider("x", range(20), 1))
    assert notes(explorer.set(x=12)) == ["1 off the chart"] and notes(explorer.set(x=2)) == []


def test_a_pile_grows_only_from_its_own_presses_and_is_seen_whole():
    explorer = mt.explore.pile_up().set(node=10, N=40, M=10)
    batch = explorer.numbers["replicates"]
    explorer.button.click()
    for ax in explorer._canvas.figure.axes:
        points = np.vstack([line.get_xydata() for line in ax.lines])  # the ellipses too
        assert np.abs(points).max() < min(ax.get_xlim()[1], ax.get_ylim()[1])
    assert explorer.set(M=2).numbers["replicates"] == batch
    explorer.button.click()
    assert explorer.set(M=10).numbers["replicates"] == 2 * batch
