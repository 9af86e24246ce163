"""Whether the nodes fall into groups, and which."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._numerics.summaries import counted
from ...embedding import Embedding
from ...estimators.robust import robust_duase
from ..clustering import cluster
from ..group_count import CLEAR, SMALLEST_GROUP, GroupCount, choose_K
from ..selection import FEWEST_EVENTS
from ._dimension import FEWEST
from .answer import Answer, too_little

if TYPE_CHECKING:
    from .survey import Survey

SHOWN = 5  # members of each group
AS_GOOD, MANY_AS_GOOD = 0.05, 6  # with so many K this near the best silhouette, none is special
GROUPED_BY = {
    "partners": "whom they deal with",
    "contacts": "whom they meet",
    "timing": "whom they deal with, and when",
}


def groups(survey: "Survey") -> Answer:
    hist, fit, K, by = survey.histogram, survey.fit, survey.K, None
    sizes = hist.sent.sum(axis=0) + hist.received.sum(axis=0)
    active = int(np.count_nonzero(sizes))
    if K is not None:
        K = min(K, active)
        sentence = f"The nodes are cut into {counted(K, 'group')}, as you asked."
        notes = ["That can be done whether or not there are any."]
    elif active < 2 * SMALLEST_GROUP or hist.total < FEWEST_EVENTS:
        return too_little(
            f"groups need at least {2 * SMALLEST_GROUP} nodes and {FEWEST_EVENTS} events"
        )
    else:
        fit, count = _fit_and_count(survey)
        if count.best == 1:
            advice = "To cut the nodes into groups all the same, give K."
            return Answer("No clear groups were found.", False, (advice,))
        by, (K, sentence, notes) = count.by, _how_many_groups(count)
    with warnings.catch_warnings():  # nodes that coincide make fewer groups, as the table shows
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        labels = cluster(fit, K, by=by)
    table = pd.DataFrame({"group": labels, "events": sizes})
    members = table[table.group >= 0].sort_values("events", ascending=False, kind="stable")
    rows = [
        (group, len(nodes), ", ".join(map(str, nodes.index[:SHOWN])))
        for group, nodes in members.groupby("group")
    ]
    highlights = pd.DataFrame(rows, columns=["group", "nodes", "the busiest"])
    return Answer(sentence, True, tuple(notes), table, highlights)


def _fit_and_count(survey: "Survey") -> tuple[Embedding, GroupCount]:
    """Groups need about a dimension each, and many more split them. So try a smaller fit first."""
    if survey.d is None and survey.fit.d > FEWEST:
        smaller = robust_duase(survey.histogram, FEWEST)
        if 1 < (count := choose_K(smaller)).best <= FEWEST:
            return smaller, count
    return survey.fit, choose_K(survey.fit)


def _how_many_groups(count: GroupCount) -> tuple[int, str, list[str]]:
    """K, the sentence and its notes. Where many K are about as good, it takes the smallest."""
    clear = count.table.query(f"excess > {CLEAR}").silhouette
    good = clear.index[clear >= clear.max() - AS_GOOD]
    K, sentence = count.best, f"The nodes fall into {count.best} groups, by {GROUPED_BY[count.by]}."
    if len(good) >= MANY_AS_GOOD:
        K = int(good[0])
        sentence = (
            f"The nodes form groups by {GROUPED_BY[count.by]}, but no number of groups is "
            f"clearly right. Here are {K}, and more would do as well."
        )
    silhouette, excess = count.table.loc[K]
    note = (
        f"Their silhouette is {silhouette:.1f}, where 1 is perfect and a cloud with no groups has "
        f"{silhouette - excess:.1f}."
    )
    return K, sentence, [note]
