"""What the prose of lesson 11 says of its results, checked on the lesson's own variables."""

import numpy as np
import pytest

import mipp_teach as mt
from mipp_teach import self_exciting, thinning
from mipp_teach.explore.lesson_11 import FAMILIES, _raced

pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")


def test_what_each_step_buys(lesson):
    paper, weights, fine, shared, library = lesson.steps.values()
    assert lesson.duase_errors.idxmin() == 8
    assert library < shared < weights < paper < fine / 2
    assert lesson.path_error(lesson.fit.X, lesson.fit.Y.reshape(-1, 2)) == pytest.approx(library)
    np.testing.assert_allclose(lesson.Y_coarse.T @ lesson.to_positions, np.eye(2), atol=1e-9)


def test_three_shapes_stand_out_and_hold_the_jumps(lesson):
    assert lesson.shared_shapes.shape == (120, 3)
    assert lesson.values[3] == pytest.approx(lesson.edge, rel=0.1)
    steps = np.linalg.norm(np.diff(lesson.shared_shapes, axis=0), axis=1)
    assert sorted(steps.argsort()[-3:]) == [29, 59, 89]


def test_the_lead_is_widest_for_blocks_and_least_when_nothing_moves():
    races = {name: _raced(name, 80, 0)[3:] for name in FAMILIES}
    lead = {name: theirs.min() / ours for name, (ours, theirs) in races.items()}
    assert min(lead["smooth blocks"], lead["stepped blocks"]) > lead["own waves"]
    assert lead["own waves"] > lead["own bursts"] > 1.5
    assert 1 < lead["standing still"] < 1.2 and races["standing still"][1].idxmin() == 1


def test_the_hubs_rhythm_is_kept(lesson):
    assert lesson.hourly_hist.counts.nnz < 0.1 * np.prod(lesson.hourly_hist.counts.shape)
    for hub in "ATL", "DFW", "ORD":
        fitted, counted = (
            t.loc["2001-03-13", hub].to_numpy()
            for t in (lesson.fitted_departures, lesson.counted_departures)
        )
        assert fitted[1:5].max() < 5 and np.corrcoef(fitted[7:22], counted[7:22])[0, 1] > 0.8


def test_seattle_falls_in_the_right_hour_but_not_to_zero(lesson):
    fitted, counted = (
        t.loc["2001-02-28", "SEA"].to_numpy()
        for t in (lesson.fitted_departures, lesson.counted_departures)
    )
    usual = lesson.usual[11:19].sum()
    assert counted[10] > 10 and counted[11] == counted[12] == 0
    falls = -np.diff(fitted)  # the counts also fall at 7:00, after the morning's peak
    assert falls[10] > fitted[10] / 2 and falls[10] == falls[7:].max() and fitted[11:13].min() > 1
    assert 0.5 < (usual - fitted[11:19].sum()) / (usual - counted[11:19].sum()) < 1


def test_the_held_out_scores(lesson):
    (*deviances, deviance), (*squares, square) = lesson.scores.values()
    assert deviance < 0.95 * min(deviances) and 0.99 * min(squares) < square < min(squares)
    train, test = lesson.train.merged(24), lesson.test.merged(24)
    paper, ours = (thinning.squared_error(f(train, 10), test) for f in (mt.duase, mt.pooled_duase))
    assert paper < ours


def test_what_survives_echoes(lesson):
    poisson, quick, slow = (list(row.values()) for row in lesson.results.values())
    assert quick[0] > 1.3 * poisson[0] and quick[1] > 1.3 * poisson[1]
    assert poisson[2] > 0.9 and quick[2] > 0.9 > slow[2]
    assert 1 < slow[0] / slow[1] < 1 + (poisson[0] / poisson[1] - 1) / 2


def test_slow_echoes_keep_Y_and_delay_X():
    model = mt.models.random_blocks(30, rate=300, rng=0)
    events = self_exciting.sample_events(model, excitation=0.5, delay=0.03, rng=0)
    fit = mt.align(mt.duase(mt.histogram(events, 100), 2), model, on="Y")
    assert np.linalg.norm(fit.Y - model.Y) < 0.05 * np.linalg.norm(model.Y)
    truth = model.bin_averages(100)
    gaps = [np.linalg.norm(fit.X[30:] - truth[30 - lag : 100 - lag]) for lag in range(8)]
    assert np.argmin(gaps) == 3  # α τ / (1 − α) is three bins
