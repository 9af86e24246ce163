"""The simulator of hubs, habits and bursts, against the laws that it claims; and the Enron data."""

import numpy as np
import pytest
from scipy import stats

import mipp_teach as mt
from mipp_teach.theory import people


def level_model(N, rate):
    return mt.Model(lambda t: np.ones((len(t), N, 1)), np.full((1, N, 1), rate))


def edge_totals(events):
    return np.bincount(events.source * events.N + events.target, minlength=events.N**2)


@pytest.mark.parametrize(("habits", "rate"), [(0.3, 6.0), (4.0, 0.7)])
def test_habits_make_negative_binomial_totals(habits, rate):
    totals = edge_totals(people.sample_events(level_model(150, rate), habits=habits, rng=0))
    law = stats.nbinom(1 / habits, 1 / (1 + habits * rate))
    found = np.bincount(np.minimum(totals, 12))
    expected = len(totals) * np.r_[law.pmf(np.arange(12)), law.sf(11)]
    assert stats.chisquare(found, expected).pvalue > 0.001


def test_habits_and_hubs_keep_the_mean_intensity():
    model = people.with_hubs(mt.models.random_curves(N=4, L=2, rate=3000, rng=0), 1, rng=0)
    counts = mt.histogram(people.sample_events(model, habits=1e-5, rng=0), M=6).unfolded() / 6
    mean = model.mean_unfolded(6) / 6
    assert np.mean((counts - mean) ** 2 / mean) == pytest.approx(1, abs=0.35)


def test_bursts_raise_the_variance_and_keep_the_mean():
    totals = edge_totals(people.sample_events(level_model(100, 5), bursts=0.5, delay=1e-5, rng=0))
    assert totals.mean() == pytest.approx(5, rel=0.03)
    assert totals.var() / 5 == pytest.approx(1 / (1 - 0.5) ** 2, rel=0.1)


def test_hubs_hold_the_stated_share():
    sizes = np.sort(people.with_hubs(level_model(3000, 1), 1, rng=0).Y.ravel())
    assert sizes[-300:].sum() / 3000 == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("name", ["habits", "bursts"])
def test_a_negative_setting_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} must be a number from 0"):
        people.sample_events(level_model(3, 1), **{name: -1})


def test_the_enron_data_are_as_their_notes_say():
    table = mt.datasets.enron_emails_table()
    assert (table.sent.dt.year == 1979).sum() == 174
    assert table.duplicated().sum() == 78_964
    assert (table.sender == table.recipient).sum() == 16_483
    cc, bcc = (table[table.field == field].drop(columns="field") for field in ("cc", "bcc"))
    assert cc.value_counts().sort_index().equals(bcc.value_counts().sort_index())
    assert list(mt.datasets.enron_roles().index) == list(mt.datasets.enron_emails().nodes)
