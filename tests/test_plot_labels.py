"""What holds for every plot: long names, dates, the wrong argument, and logs of two kinds."""

import inspect
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from scipy.cluster import hierarchy

import mipp_teach as mt
from mipp_teach.analysis import clustering
from mipp_teach.plots.names import LONGEST_NAME, name_point, short_names
from mipp_teach.plots.style import group_style, time_axis

PEOPLE = [f"bartholomew.featherstonehaugh{k}@research.example.org" for k in range(12)]
LAYERS = [f"messages that were sent through the field {field}" for field in ("to", "cc")]


def log(sources, targets, layers):
    rng = np.random.default_rng(0)
    names = {"source": sources, "target": targets, "layer": layers}
    table = pd.DataFrame({role: rng.choice(values, 4000) for role, values in names.items()})
    seconds = pd.to_timedelta(rng.integers(0, 60 * 86_400, 4000), unit="s")
    return mt.read_events(table.assign(time=pd.Timestamp("2024-01-20") + seconds))


@pytest.fixture(scope="module")
def mail():
    events = log(PEOPLE, PEOPLE, LAYERS)
    return events, mt.duase(mt.histogram(events, width="10D"), 1)


# Long shared pieces make the names that are hard to tell apart.
pieces = st.sampled_from(["a", "b", "x" * 9, "x" * 25, "@example.org"])


@given(st.lists(st.lists(pieces, max_size=6).map("".join), min_size=1, max_size=15, unique=True))
def test_short_names_stay_distinct_whichever_are_shown(names):
    labels = short_names(names)
    assert len(set(labels)) == len(names) and max(map(len, labels)) <= LONGEST_NAME
    for name, label in zip(names, labels, strict=True):
        assert label == name or len(name) > LONGEST_NAME
        assert short_names([name], among=names) == [label]


def test_a_short_name_keeps_the_part_that_tells_it_apart():
    assert short_names(PEOPLE[3:4], PEOPLE) == ["bartholome…haugh3@r…"]


def test_no_plot_shows_a_long_name(mail):
    events, fit = mail
    view = pd.DataFrame({"x": range(12), "y": range(12)}, PEOPLE)
    places = view.set_axis(["latitude", "longitude"], axis=1)
    groups = pd.Series(LAYERS * 6, PEOPLE)
    for axes in (
        mt.plots.raster(events),
        mt.plots.unfolded(fit.histogram),
        mt.plots.trajectories(fit, nodes=PEOPLE[:2], groups=groups),
        mt.plots.positions(fit),
        mt.plots.activity(fit),
        mt.plots.bands(fit),
        mt.plots.dendrogram(fit),
        mt.plots.tsne(view, groups, names=PEOPLE[:2]),
        mt.plots.node_map(groups, places, names=PEOPLE[:2]),
        mt.plots.report(mt.check(fit)),
        mt.plots.unusual(fit),
        mt.plots.layer_similarity(fit),
        mt.plots.compare_layers(fit),
        mt.plots.group_rates(mt.group_rates(fit, groups)),
        mt.plots.changes(mt.duase(mt.histogram(events, width="5D"), 1)),
    ):
        words = " ".join(text.get_text() for text in np.ravel(axes)[0].figure.findobj(Text))
        assert "…" in words and not any(name in words for name in PEOPLE + LAYERS)


def test_long_names_leave_the_raster_its_size(mail):
    def inches(events):
        ax = mt.plots.raster(events)
        ax.figure.draw_without_rendering()
        return ax.bbox.size / ax.figure.dpi

    assert (inches(mail[0]) > 0.85 * inches(log(list("abcd"), list("abcd"), ["to", "cc"]))).all()


@given(st.integers(0, 365), st.floats(-1, 4), st.floats(2, 9))
def test_dates_never_collide(day, log_days, inches):
    start = pd.Timestamp("2023-01-01", tz="Europe/London") + pd.Timedelta(days=day)
    times = pd.DatetimeIndex([start, start + pd.Timedelta(days=10**log_days)])
    ax = plt.figure(figsize=(inches, 1)).add_axes((0, 0.5, 1, 0.5))
    ax.plot(times, [0, 1])
    time_axis(ax, times)
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    plt.close(ax.figure)
    assert len(boxes) >= 2 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("x", [0, 0.5, 0.9, 1])
def test_a_label_stays_within_its_axes_and_so_off_the_legend(x):
    ax = plt.subplots()[1]
    name_point(ax, short_names(PEOPLE)[0], (x, 0.5))
    box = ax.texts[0].get_window_extent()
    assert ax.bbox.x0 <= box.x0 < box.x1 <= ax.bbox.x1


PLOTS = {
    name: plot
    for name, plot in inspect.getmembers(mt.plots, inspect.isfunction)
    if getattr(inspect.signature(plot).parameters.get("ax"), "default", "required") is None
}


@pytest.mark.parametrize("name", PLOTS)
def test_the_wrong_kind_of_argument_is_named_and_leaves_no_figure(name):
    model = mt.models.smooth_blocks(5)
    parameters = inspect.signature(PLOTS[name]).parameters.values()
    required = [model for parameter in parameters if parameter.default is parameter.empty]
    with pytest.raises(TypeError, match="must be .*; got Model"):
        PLOTS[name](*required)
    assert not plt.get_fignums()


def test_other_wrong_arguments(mail):
    events, fit = mail
    with pytest.raises(TypeError, match="events must be of type Events.*got Histogram"):
        mt.plots.raster(fit.histogram)
    with pytest.raises(TypeError, match="ax must be of type Axes.*got Figure"):
        mt.plots.raster(events, ax=plt.figure())
    with pytest.raises(TypeError, match="groups must be a label for each node"):
        mt.plots.trajectories(fit, groups=3)
    with pytest.raises(ValueError, match="ax must hold 2 axes"):
        mt.plots.positions(fit, ax=plt.subplots()[1])


def test_a_bipartite_log_shows_each_kind_of_node_on_its_own_side():
    events = log(["u1", "u2"], ["i1", "i2", "i3"], ["all"])
    fit = mt.duase(mt.histogram(events, width="10D"), 1)
    assert len(mt.plots.trajectories(fit).lines[0].get_xdata()) == 2 * fit.M
    groups = pd.Series({"u1": 0, "u2": 0, "i1": 1, "i2": 1, "i3": 1})
    dots, _ = mt.plots.positions(fit, groups=groups).lines
    assert len(dots.get_xdata()) == 3 and dots.get_color() == group_style(1)["color"]
    for plot in mt.plots.activity, mt.plots.bands:
        assert {text.get_text() for text in plot(fit).get_legend().texts} == {"u1", "u2"}
    rows = mt.plots.report(mt.check(fit))[0].get_yticklabels()
    assert [row.get_text() for row in rows] == ["all events"]


def test_the_dendrogram_has_the_corners_of_scipys(mail):
    fit = mt.duase(mail[1].histogram, 3)
    theirs = hierarchy.dendrogram(clustering.tree(fit).linkage, no_plot=True)
    x, y = (np.ravel(theirs["icoord"]) - 5) / 10, np.ravel(theirs["dcoord"])
    ours = [line[:2] for line in mt.plots.dendrogram(fit).collections[0].get_segments()]
    assert set(map(tuple, np.vstack(ours))) == set(zip(x, y, strict=True))
