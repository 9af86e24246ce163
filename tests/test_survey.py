"""A survey finds what was planted, nothing in noise, and has an answer for any log at all."""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
START, DAY = pd.Timestamp("2024-01-01"), 86_400
NAMES = np.array([f"<b>$bartholomew.featherstonehaugh{k:02}@example.org$" for k in range(36)])


def noise(rows=6000, N=36, seed=0):
    """Thirty days in seconds, with no pattern at all."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(N, size=(2, rows))
    columns = {"layer": rng.choice(["a", "b"], rows), "time": rng.uniform(0, 30 * DAY, rows)}
    return pd.DataFrame({"source": source, "target": target, **columns})


def dated(table):
    return table.assign(time=START + pd.to_timedelta(table.time.round(), "s"))


def survey_of(table, **options):
    return mt.survey(mt.read_events(table), **options)


@pytest.fixture(scope="module")
def planted():
    """Three teams, one with its own layer. Node 0 moves on day 15, and node 20 has a busy day."""
    table = noise(15_000)
    team = table.source // 12 + ((table.source == 0) & (table.time > 15 * DAY))
    table["target"] = 12 * team + table.target % 12
    table.loc[(table.layer == "b") & (team == 2), "layer"] = "c"
    spike = table[table.source == 20][:100].assign(time=np.linspace(7.1, 7.9, 100) * DAY)
    table = dated(pd.concat([table, spike]))
    return survey_of(table.assign(source=NAMES[table.source], target=NAMES[table.target]))


def test_it_finds_what_was_planted(planted):
    assert planted.read.sentence == (
        "15,100 events, among 36 nodes in 3 layers, from 1 Jan 2024 to 30 Jan 2024."
    )
    assert planted.width == "1D" and planted.kind.sentence.startswith("Directed")
    assert planted.described.found and planted.groups.found
    assert adjusted_rand_score(np.arange(1, 36) // 12, planted.groups.table.group[1:]) == 1
    assert f"'{NAMES[0]}': from 16 Jan 2024 it had other partners" in planted.changes.sentence
    assert f"8 Jan 2024: '{NAMES[20]}' sent" in planted.unusual.sentence
    assert planted.layers.found and "'b' and 'c'" in planted.layers.sentence
    assert planted.forecast.found


def test_it_finds_nothing_in_noise():
    survey = survey_of(dated(noise()))
    assert [answer.found for answer in list(survey)[3:]] == [False] * 6
    for answer in survey.groups, survey.changes, survey.layers:
        assert np.ravel(answer.plot())[0].has_data()


def test_clumps_in_a_sparse_random_network_are_no_groups():
    rng = np.random.default_rng(0)
    sizes = rng.lognormal(size=150)
    pairs = rng.choice(150, (180, 2), p=sizes / sizes.sum())
    habits = rng.lognormal(size=180)
    source, target = rng.permuted(pairs[rng.choice(180, 3000, p=habits / habits.sum())], axis=1).T
    table = pd.DataFrame({"source": source, "target": target, "time": rng.random(3000)})
    survey = survey_of(table, d=10)
    assert mt.choose_K(survey.fit, max_K=12).best == 1 and survey.groups.found is False


def test_a_break_in_the_whole_network():
    table = noise()
    table["target"] = table.target % 18 + 18 * (table.time > 20 * DAY)
    assert "2 stretches, which meet at 21 Jan 2024" in survey_of(dated(table), d=2).regimes.sentence


def test_long_names_are_whole_in_words_short_in_pictures_and_never_markup(planted):
    html = "".join(part._repr_html_() for part in [planted, *planted])
    assert "<b>$" not in html and html.count("featherstonehaugh") > 15 and "..." not in html
    for answer in planted:
        figure = np.ravel(answer.plot())[0].figure
        assert not any("featherstonehaugh" in text.get_text() for text in figure.findobj(Text))


def test_the_tables_join_by_name(planted, tmp_path):
    paths = mt.write_table(tables := planted.tables(), tmp_path / "results.parquet")
    sheets = dict(zip(tables, map(pd.read_parquet, paths), strict=True))
    assert list(sheets["answers"].answer) == [answer.sentence for answer in planted]
    for name in "positions", "changes", "groups", "described":
        assert set(sheets[name].node) == set(NAMES)


@pytest.mark.parametrize("per_second", [1, 1000, 10**9])
def test_unix_times_and_a_stray_give_the_same_counts_as_clean_dates(per_second):
    table = noise()
    unix = table.assign(time=(table.time.round() + START.timestamp()) * per_second)
    survey = survey_of(pd.concat([unix, unix[:2].assign(time=0)]))
    assert np.array_equal(survey.histogram.sent, survey_of(dated(table)).histogram.sent)
    assert "Unix" in repr(survey.read) and "2 events, as far as 1970" in repr(survey.read)
    assert survey_of(unix, guess=False).histogram.edges.dtype == float


def test_contacts_stored_once_are_undirected_but_shared_numbers_are_not():
    table = noise().query("source < target")
    survey = survey_of(table)
    assert survey.kind.sentence.startswith("Undirected, it seems")
    assert survey.histogram.is_undirected and f"{len(table):,} events" in survey.read.sentence
    assert "bipartite=True" in repr(survey_of(table, guess=False).kind)
    assert mt.survey(mt.read_events(table).undirected()).kind.sentence.startswith("Undirected:")
    assert survey_of(table.assign(target=table.target + 24)).kind.sentence.startswith("Directed")


def test_two_kinds_of_node():
    table = noise()
    table["target"] = table.source // 18 * 5 + table.target % 5
    survey = mt.survey(mt.read_events(table, bipartite=True))
    assert "36 sources and 10 targets" in survey.kind.sentence
    truth = np.r_[np.arange(36) // 18, np.arange(10) // 5]
    assert adjusted_rand_score(truth, survey.groups.table.group) == 1


def test_a_stray_row_does_not_hide_two_kinds_of_node():
    table = noise().eval("target = target + 36")
    table.loc[0, "target"] = 5
    survey = survey_of(table)
    assert survey.kind.sentence.startswith("Two kinds of node: 36 sources and 36 targets")
    assert "Left out: 1 event" in repr(survey.read) and survey.histogram.total == 5999
    assert survey_of(table, guess=False).kind.sentence.startswith("Directed")


def test_counts_give_the_same_findings_as_a_row_for_each_event():
    table = dated(noise(1500, N=10)).assign(n=np.arange(1500) % 3 + 1)
    events = mt.read_events(table, weight="n")
    repeated = mt.read_events(table.loc[table.index.repeat(table.n)].drop(columns="n"))
    weighted, plain = (mt.survey(log, d=2, K=2) for log in (events, repeated))
    assert [answer.sentence for answer in weighted] == [answer.sentence for answer in plain]


@pytest.mark.parametrize(
    "times, width, M",
    [
        (pd.date_range("2023-01-01", periods=13, freq="MS"), "1M", 13),
        (pd.bdate_range("2024-03-01", periods=31, tz="Europe/London"), "1D", 43),
        (pd.date_range("2024-01-01", periods=40, freq="7D"), "7D", 40),
        (np.arange(1, 32), None, 31),
        (np.add.outer(np.arange(29) * DAY, np.arange(9, 17, 0.13) * 3600).ravel(), DAY, 29),
    ],
    ids=["months", "business days", "weeks", "steps", "office hours in seconds"],
)
def test_bins_follow_the_stamps_and_the_day(times, width, M):
    survey = survey_of(noise(30 * len(times)).assign(time=times.repeat(30)))
    assert (survey.width, survey.histogram.M) == (width, M)


def test_a_very_large_network_is_forecast_with_its_layers_together(monkeypatch):
    monkeypatch.setattr(sys.modules[mt.survey.__module__], "MOST_ROWS", 50)
    survey, plain = (survey_of(table, d=2) for table in (noise(), noise().assign(layer="a")))
    expected = mt.backtest(plain.histogram, 2, bins=1).scores
    pd.testing.assert_frame_equal(survey.backtest.scores, expected)
    assert "next partner is like" in survey.forecast.sentence


def test_many_layers_are_joined_and_no_event_is_lost():
    survey = survey_of(noise().assign(layer=np.arange(6000) % 300))
    assert (survey.histogram.L, survey.histogram.total) == (20, 6000)
    assert "300 layers" in survey.read.sentence and "281 smallest" in repr(survey.read)


@st.composite
def odd_logs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows = draw(st.sampled_from([1, 2, 9, 25, 60, 400]))
    sizes = {"source": [1, 2, 9, 40], "target": [1, 3, 9, 40], "layer": [1, 2, 3, 25]}
    sizes["time"] = [1, 2, 7, 9, 1000]
    table = pd.DataFrame(
        {name: rng.integers(draw(st.sampled_from(n)), size=rows) for name, n in sizes.items()}
    )
    if draw(st.booleans()):
        table["time"] = START + table.time * pd.Timedelta(draw(st.sampled_from(["1ms", "1D"])))
    table["n"] = rng.integers(1, draw(st.sampled_from([2, 1000])), rows)
    return mt.read_events(table, weight="n", bipartite=draw(st.booleans()))


@settings(max_examples=8)
@given(odd_logs(), st.integers(0, 8))
def test_any_log_gets_nine_answers_and_no_warning(events, drawn):
    with warnings.catch_warnings(action="error"):
        answers = list(mt.survey(events))
        np.ravel(answers[drawn].plot())[0].figure.draw_without_rendering()
    plt.close("all")
    words = " ".join(map(repr, answers)).replace(".", " ").replace("%", " ").split()
    assert len(answers) == 9 and not {"nan", "inf", "None"} & set(words)


def test_wrong_arguments():
    with pytest.raises(TypeError, match="events must be of type Events"):
        mt.survey(noise())
    with pytest.raises(ValueError, match="K must be an integer from 1 to 36"):
        survey_of(noise(), K=99)
