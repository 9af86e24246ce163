"""Draw each explorer at every setting of a thinned grid, for a site that has no kernel."""

import io
import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from joblib import Parallel, delayed
from PIL import Image

from mipp_teach import explore
from mipp_teach.explore.canvas import CAPTION_INCHES

FOLDER = "frames"  # in the site
LISTING = "frames.json"
LONGEST_MENU = 8  # a longer menu is a list of names, among which an even spread means nothing
PLAY_WEIGHT = 3  # a slider that plays gets this many values for each one of the others
COLOURS = 128  # in a frame: enough for a heat map, at a third of the bytes of full colour

Grid = dict[str, list[int]]  # for each control, the places of the values kept among its choices


def draw_all(names: list[str], site: Path, budget: float) -> None:
    """Write frames of about `budget` bytes in all, or the fewest that will do if that is more."""
    grids = shared_out({name: getattr(explore, name)() for name in names}, budget)
    Parallel(n_jobs=-1)(delayed(draw)(name, grids[name], site / FOLDER / name) for name in names)


def shared_out(explorers: dict[str, explore.Explorer], budget: float) -> dict[str, Grid]:
    """Give each explorer bytes in proportion to its controls, and pass on what it cannot use."""
    waiting = sorted(explorers, key=lambda name: math.prod(_sizes(explorers[name]).values()))
    grids = {}
    while waiting:
        controls_left = sum(len(explorers[name].controls) for name in waiting)
        explorer = explorers[name := waiting.pop(0)]
        bytes_per_setting = len(_frame(explorer)) * (explorer.presses + 1)
        share = budget * len(explorer.controls) / controls_left
        grids[name] = thinned(explorer, most=share / bytes_per_setting)
        budget -= settings_in(grids[name]) * bytes_per_setting
    return grids


def thinned(explorer: explore.Explorer, most: float) -> Grid:
    """The opening values and those asked for, then as many others as `most` settings allow.

    Every control keeps at least two values, so that it does something.
    """
    sizes, grid = _sizes(explorer), {}
    for key, choices in explorer.choices.items():
        needed = [explorer.settings[key], *explorer.asked.get(key, [])]
        grid[key] = sorted({list(choices.values()).index(value) for value in needed})
        if len(grid[key]) == 1:
            grid[key] = _with_one_more(grid[key], sizes[key])

    def can_grow(key: str) -> bool:
        kept = len(grid[key])
        is_list_of_names = not _is_slider(explorer, key) and sizes[key] > LONGEST_MENU
        fits = settings_in(grid) // kept * (kept + 1) <= most
        return kept < sizes[key] and fits and not is_list_of_names

    def fineness(key: str) -> float:
        return len(grid[key]) / (PLAY_WEIGHT if key == explorer.play else 1)

    while growing := list(filter(can_grow, grid)):
        key = min(growing, key=fineness)
        grid[key] = _with_one_more(grid[key], sizes[key])
    return grid


def settings_in(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def draw(name: str, grid: Grid, folder: Path) -> None:
    """Write 0.webp, 1.webp, ... and the listing that docs/static/explorers.js reads.

    The last control changes fastest, and the number of presses of the button faster still.
    """
    explorer = getattr(explore, name)()
    offered = {key: list(choices.items()) for key, choices in explorer.choices.items()}
    kept = {key: dict(offered[key][place] for place in grid[key]) for key in grid}
    listing: dict[str, Any] = {
        "title": explorer.title,
        "alt": explorer.alt,
        "size": Image.open(io.BytesIO(_frame(explorer))).size,
        "controls": [_described(explorer, key, choices) for key, choices in kept.items()],
        "button": explorer.button.description if explorer.presses else None,
        "presses": explorer.presses,
        "captions": [],
    }
    folder.mkdir(parents=True)
    for values in product(*(choices.values() for choices in kept.values())):
        explorer.forget()
        explorer.set(**dict(zip(kept, values, strict=True)))
        for press in range(explorer.presses + 1):
            if press:
                explorer.fresh_data()
            (folder / f"{len(listing['captions'])}.webp").write_bytes(_frame(explorer))
            listing["captions"].append(explorer.caption)
    (folder / LISTING).write_text(json.dumps(listing))


def _sizes(explorer: explore.Explorer) -> dict[str, int]:
    return {key: len(choices) for key, choices in explorer.choices.items()}


def _is_slider(explorer: explore.Explorer, key: str) -> bool:
    sliders = widgets.IntSlider | widgets.FloatSlider | widgets.SelectionSlider
    return isinstance(explorer.controls[key], sliders)


def _with_one_more(kept: list[int], size: int) -> list[int]:
    """Add the place that is farthest from all those kept."""
    farthest = max(range(size), key=lambda place: min(abs(place - other) for other in kept))
    return sorted({*kept, farthest})


def _described(explorer: explore.Explorer, key: str, choices: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": explorer.controls[key].description,
        "labels": list(choices),
        "start": list(choices.values()).index(explorer.settings[key]),
        "slider": _is_slider(explorer, key),
        "plays": key == explorer.play,
    }


def _frame(explorer: explore.Explorer) -> bytes:
    """The present picture as a WebP, less its caption, which the page shows as text."""
    picture = Image.open(io.BytesIO(explorer.png))
    height = round(picture.height * (1 - CAPTION_INCHES / explorer.size[1]))
    picture = picture.crop((0, 0, picture.width, height))
    file = io.BytesIO()
    picture = picture.quantize(COLOURS, method=Image.Quantize.MAXCOVERAGE)
    picture.save(file, "webp", lossless=True, method=1, quality=30)  # the last two: little effort
    return file.getvalue()
