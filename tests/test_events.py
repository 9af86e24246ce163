"""A row with a weight behaves as that many rows, and the summary says what a log looks like."""

import numpy as np
import pandas as pd
import pytest
from awkward import dense
from hypothesis import given
from hypothesis import strategies as st

import mipp_teach as mt

NODE = st.integers(0, 3)
ROWS = st.lists(st.tuples(NODE, NODE, st.integers(0, 1), NODE, st.integers(1, 60)), min_size=1)


def from_rows(rows, N=4):
    source, target, layer, time, *weight = np.array(rows).T
    names = pd.RangeIndex(N), pd.RangeIndex(2)
    return mt.Events(source, target, layer, time / 3, *names, weight=weight[0] if weight else None)


@given(ROWS, st.integers(0, 90))
def test_a_weight_is_that_many_rows(rows, least):
    weighted = from_rows(rows)
    repeated = from_rows([row[:4] for row in rows for _ in range(row[4])])
    for narrow in (
        lambda events: events,
        lambda events: events.undirected(),
        lambda events: events.top_layers(1),
        lambda events: events.active(least),
        lambda events: events.between(0.2, 0.9),
    ):
        try:
            expected = mt.histogram(narrow(repeated), 1, window=(0, 0.7))
        except ValueError:
            with pytest.raises(ValueError, match="no events"):
                mt.histogram(narrow(weighted), 1, window=(0, 0.7))
            continue
        got = mt.histogram(narrow(weighted), 1, window=(0, 0.7))
        assert np.array_equal(dense(got.counts), dense(expected.counts))
        assert got.outside == expected.outside and got.nodes.equals(expected.nodes)


def test_huge_weights_are_counted_without_being_repeated():
    events = from_rows([(0, 1, 0, 0, 10**12), (0, 1, 0, 0, 1), (2, 1, 1, 3, 50)])
    assert repr(events).startswith("1,000,000,000,051 events in 3 rows")
    assert mt.histogram(events, 2).sent.sum(axis=1).tolist() == [10**12 + 1, 50]


def test_the_summary_notices_pairs_stored_once_and_two_kinds_of_node():
    once = from_rows([(i, j, 0, 0) for i in range(8) for j in range(i + 1, 8)], N=8)
    assert "sorts before" in repr(once) and ".undirected()" in repr(once)
    assert "sorts" not in repr(once.undirected())
    sides = repr(from_rows([(i, j, 0, 0) for i in range(3) for j in range(3, 8)], N=8))
    assert "3 sources and 5 targets" in sides and "sorts" not in sides
