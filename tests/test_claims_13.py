"""What the prose of lesson 13 says of its results, checked on the lesson's own variables."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, false_discovery_control

import mipp_teach as mt
from mipp_teach.exercises import count_discoveries, smallest_p_value, split_gain

pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")


def test_the_longest_step_ranks_by_size_and_the_shuffle_finds_the_movers(lesson):
    movers = set(lesson.five_movers)
    assert not movers & set(np.argsort(-lesson.longest_step)[:10])
    assert np.corrcoef(np.log([lesson.node_sizes, lesson.longest_step]))[0, 1] > 0.9
    assert set(np.argsort(lesson.team_p)[:5]) == set(lesson.team_changes.node[:5]) == movers
    steady = np.delete([lesson.node_sizes, lesson.team_p], lesson.five_movers, axis=1)
    assert abs(np.corrcoef(np.log(steady))[0, 1]) < 0.25
    moved = (10 / 12 - 1 / 12) / 2
    assert lesson.team_changes.effect[:5].mean() < moved


def test_the_exercises_agree_with_brute_force(lesson):
    path = lesson.team_fit.X[:, 50]
    gains = [split_gain.answer(path, k) for k in range(1, len(path))]
    assert max(gains) == pytest.approx(lesson.best_gain(path[:, None])[0])
    for step in [0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1]:
        gains = lesson.best_gain(np.transpose(list(permutations(step)))[..., None])
        assert np.mean(gains > gains[0] - 1e-9) == pytest.approx(
            smallest_p_value.answer(6, step.count(0))
        )
    p = lesson.crowd_changes.p_value.to_numpy()
    assert count_discoveries.answer(p, 0.3) == sum(false_discovery_control(p) <= 0.3)


def test_bursts_break_the_plain_shuffle_and_many_tests_break_the_p_value(lesson):
    assert lesson.false_alarms["our shuffle"] > 0.15 and lesson.false_alarms["mt.changes"] < 0.05
    table, real = lesson.crowd_changes, lesson.really_moved
    assert len(table) == 1200 and real[table.p_value < 0.05].mean() < 0.5
    assert real[table.q_value < 0.05].mean() > 0.9 and (table.q_value[real] < 0.05).all()


def test_what_moves_power_in_the_explorer():
    explorer = mt.explore.planted_change()
    opening = dict(explorer.settings)

    def mean(**settings):
        found = [explorer.set(**opening | settings).numbers]
        for _ in range(2):
            explorer.fresh_data()
            found.append(explorer.numbers)
        return pd.DataFrame(found).mean()

    usual = mean()
    for more in mean(N=120), mean(L=2):
        assert more.power > usual.power and more.false_alarms < 0.09
    assert all(mean(**less).power < usual.power for less in ({"d": 1}, {"d": 32}, {"when": 0.9}))
    assert mean(size=0).power < 0.2 and mean(M=8, size=1).smallest_p > 0.001
    assert "too few" in explorer.set(M=4).caption


def test_enron(lesson):
    autumn = lesson.mail_regimes.iloc[1]
    assert (f"{autumn.start:%Y-%m}", f"{autumn.end:%Y-%m-%d}") == ("2001-09", "2001-12-03")
    curve = mt.mirror(lesson.mail_fit)
    assert f"{curve.start[curve.z1.idxmax()]:%Y-%m}" == "2001-10"
    rates = mt.group_rates(lesson.four_weekly_fit, lesson.three_roles)
    peak = rates.loc[rates.rate.idxmax()]
    assert peak.source == peak.target == "executive" and autumn.start <= peak.start < autumn.end
    assert rates.groupby(["source", "target"]).rate.mean().idxmax() == ("executive", "executive")
    roles, kinds = lesson.role_changes, lesson.mail_changes.query("q_value < 0.05").kind
    assert 0.2 < roles.changed.sum() / roles.tested.sum() < 0.3
    assert (kinds == "volume").mean() > 0.5
    assert chi2_contingency([roles.changed, roles.tested - roles.changed]).pvalue > 0.05
    assert (lesson.layer_tests.q_value < 0.05).tolist() == [False, True, True]
