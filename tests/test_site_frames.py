"""The site's grid of settings, and the frames drawn on it. No browser is needed."""

import io
import json
import re
from itertools import product

import numpy as np
import pytest
import site_frames
import site_lessons
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mipp_teach as mt
from mipp_teach.classroom.appearances import appearances
from mipp_teach.explore.controls import slider

# "$M = 4$", and "$M$ up to 32" or "$X$ to 150°"
SETTING = re.compile(r"\$(\w+)(?: = |\$ (?:up |down |back )?to )(\d+(?:\.\d+)?)")


def offered(explorer, grid):
    """The labels that a grid keeps of each control."""
    return {key: [list(explorer.choices[key])[place] for place in grid[key]] for key in grid}


@pytest.mark.parametrize("found", appearances(), ids=lambda found: found.name)
def test_each_setting_that_a_lesson_asks_for_is_on_the_coarsest_grid(found):
    explorer = getattr(mt.explore, found.name)()
    kept = offered(explorer, site_frames.thinned(explorer, most=0))
    prose = " ".join(found.prose.split())
    for symbol, number in SETTING.findall(prose):
        keys = [
            key
            for key, control in explorer.controls.items()
            if symbol in (key, control.description.split()[-1]) and number in explorer.choices[key]
        ]
        assert not keys or any(number in kept[key] for key in keys), f"ask for {symbol} = {number}"
    for label in re.findall(r"\*\*(.+?)\*\*", prose):
        for key, choices in explorer.choices.items():
            assert label in kept[key] or label not in choices, f"ask for {key} = {label}"
    if re.search(r"\*\*Fresh data\*\*|\b[Tt]he button\b", prose):
        assert explorer.presses, "the text asks for the button, so give presses="


def toy(**options):
    def draw(ax, seed, a, b):
        ax.plot([a, b, seed], "o")
        return f"a = {a}, b = {b}, seed = {seed}. </script><b>"

    def setup(figure):
        return figure.subplots(subplot_kw={"xlim": (-1, 3), "ylim": (-1, 30)})

    controls = {"a": slider("a", range(30), 7), "b": slider("b", [1, 2, 4, 8], 2)}
    return mt.explore.Explorer(
        "toy", alt="Dots.", controls=controls, setup=setup, draw=draw, size=(4, 2), **options
    )


@pytest.fixture(scope="module")
def explorer():
    return toy()


@given(asked=st.lists(st.integers(0, 29), max_size=5), most=st.integers(0, 200))
def test_a_grid_keeps_what_is_asked_and_fills_its_allowance(explorer, asked, most):
    explorer.asked = {"a": asked}
    grid, least = site_frames.thinned(explorer, most), site_frames.thinned(explorer, 0)
    assert {7, *asked} <= set(grid["a"]) and 1 in grid["b"]
    assert all(len(places) >= 2 and places == sorted(set(places)) for places in grid.values())
    a, b = map(len, grid.values())
    assert a * b <= most or grid == least
    assert (a == 30 or (a + 1) * b > most) and (b == 4 or a * (b + 1) > most)


def test_more_explorers_share_the_same_bytes():
    explorers = {"one": toy(), "two": toy(presses=2), "three": toy()}
    frame = len(site_frames._frame(toy()))
    grids = site_frames.shared_out(explorers, budget=150 * frame)
    frames = sum(site_frames.settings_in(grids[n]) * (e.presses + 1) for n, e in explorers.items())
    assert 135 <= frames <= 150


def test_frames_are_the_explorers_own_pictures_and_captions_stay_text(tmp_path, monkeypatch):
    monkeypatch.setattr(mt.explore, "toy", lambda: toy(presses=1), raising=False)
    folder = tmp_path / site_frames.FOLDER / "toy"
    site_frames.draw("toy", {"a": [7, 20], "b": [1, 3]}, folder)
    element = site_lessons._listing("toy", tmp_path)
    assert element.count("<") == 2
    captions = json.loads(re.search(">(.*)<", element)[1])["captions"]
    explorer = toy()
    for number, (a, b, explorer.seed) in enumerate(product([7, 20], [2, 8], [0, 1])):
        assert captions[number] == explorer.set(a=a, b=b).caption
        frame = np.asarray(Image.open(folder / f"{number}.webp").convert("RGB"), int)
        assert np.abs(frame - np.asarray(Image.open(io.BytesIO(explorer.png)))[:150]).max() < 20
