"""What the prose of lesson 14 says of its results, checked on the lesson's own variables."""

import numpy as np
import pytest

import mipp_teach as mt

pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")


def test_october_is_hidden_and_most_of_its_mail_goes_to_old_partners(lesson):
    assert len(lesson.past_months) == 15 and str(lesson.monthly_hist.edges[-2])[:7] == "2001-10"
    assert (lesson.past_hist.sent == lesson.past_months.sum(axis=2)).all()
    assert 0.8 < lesson.october[lesson.met_before].sum() / lesson.october.sum() < 0.95
    months_with_mail = (lesson.mail > 0).sum(axis=1)
    assert months_with_mail[lesson.mail.sum(axis=1) > 30].min() >= 4
    assert 0 < np.sum(~lesson.mail[:, :-1].any(axis=1)) <= 5


def test_duase_beats_popularity_and_loses_to_last_month(lesson):
    popularity, duase, september = lesson.first_scores["in top ten"]
    assert 2 * popularity < duase < september
    assert np.isinf(lesson.first_scores.perplexity).tolist() == [False, True, True]
    assert mt.check(mt.duase(lesson.past_hist, d=10)).localised
    assert lesson.second_scores["in top ten"]["low rank alone"] == pytest.approx(
        september, abs=0.02
    )


def test_the_rehearsal_has_its_best_inside_the_grid(lesson):
    assert (lesson.best_half_life, lesson.best_pull) == (1, 3)
    assert lesson.rehearsal.idxmin().between(1, 30).all()


def test_low_rank_finds_new_partners_and_the_two_together_beat_either(lesson):
    alone, history, both = (row for _, row in lesson.second_scores.iterrows())
    assert alone.perplexity / history.perplexity == pytest.approx(2, abs=0.2)
    assert alone["new in top ten"] > 4 * history["new in top ten"]
    assert both.perplexity < history.perplexity
    assert both["in top ten"] > max(alone["in top ten"], history["in top ten"])


@pytest.mark.parametrize("seed", range(3))
def test_the_explorer_on_any_data(seed):
    explorer = mt.explore.history_and_prior()
    explorer.seed = seed
    opening = explorer.set().numbers
    assert 0.1 < opening["best_pull"] < 1000
    assert explorer.set(habits=0).numbers["best_pull"] >= 100
    assert explorer.set(habits=10).numbers["best_pull"] <= 10
    for habits in 1, 10:
        assert explorer.set(habits=habits, events=1000).numbers["gain"] < 1.03
    assert opening["gain"] > 1.3


def test_the_leak_makes_the_model_look_half_as_good_again(lesson):
    honest, leaked = lesson.leak_scores["new in top ten"]
    assert leaked / honest == pytest.approx(1.5, abs=0.1)
    assert np.mean(lesson.met_before.sum(axis=1) < 20) > 0.5  # as the exercise's working says


def test_low_rank_helps_the_mail_and_not_the_flights(lesson):
    scores, gains = lesson.email_backtest.scores, lesson.email_backtest.gains
    assert scores.perplexity.idxmin() == scores.new_in_top_ten.idxmax() == "forecast"
    assert gains.low["forecast without low rank"] > 1
    assert gains.gain["forecast without low rank"] < gains.gain["history"]
    flights = lesson.flight_backtest
    assert flights.gains.gain["forecast without low rank"] == pytest.approx(1, abs=0.002)
    assert flights.by_source.new_partners.sum() < 0.001 * flights.by_source.partners.sum()


def test_the_weekend_is_foreseen_and_the_snowstorm_is_not(lesson):
    totals = lesson.week_ahead.totals()
    for airport in "LAX", "BOS":
        expected = totals.expected[totals.node == airport].to_numpy()
        assert expected[5:].max() < 0.95 * expected[:5].min()
    boston = lesson.third_week.sent[:2, lesson.third_week.nodes.get_loc("BOS")]
    assert (boston < totals.low[totals.node == "BOS"][:2] / 2).all()


def test_boston_misses_most_intervals_and_the_airports_together_do_not(lesson):
    totals, week = lesson.week_ahead.totals().query("expected >= 1"), lesson.third_week
    observed = week.sent[totals.step, week.nodes.get_indexer(totals.node)]
    missed = (observed < totals.low) | (observed > totals.high)
    assert missed[totals.node == "BOS"].iloc[2:].sum() >= 3
    assert 1 - missed.mean() == pytest.approx(0.9, abs=0.01)
