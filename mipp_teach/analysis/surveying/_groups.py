"""Whether the nodes fall into groups, and which."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._numerics.summaries import counted
from ...estimators.robust import robust_duase
from .._views import SMALLEST_GROUP, Views
from ..clustering import grouped
from ..group_count import GroupCount, count_groups
from ..selection import FEWEST_EVENTS
from ._dimension import FEWEST
from .answer import Answer, too_little

if TYPE_CHECKING:
    from .survey import Survey

SHOWN = 5  # members of each group
DISTINCT = 0.5  # a silhouette above which the average node is twice as near to its own group
GROUPED_BY = {
    "partners": "whom they deal with",
    "contacts": "whom they meet",
    "timing": "whom they deal with, and when",
}


def groups(survey: "Survey") -> Answer:
    hist, views, K, by = survey.histogram, Views(survey.fit, "both"), survey.K, None
    sizes = hist.sent.sum(axis=0) + hist.received.sum(axis=0)
    active = int(np.count_nonzero(sizes))
    if K is not None:
        K = min(K, int(views.linked.sum()))
        sentence = f"The nodes are cut into {counted(K, 'group')}, as you asked."
        notes = ["That can be done whether or not there are any."]
    elif active < 2 * SMALLEST_GROUP or hist.total < FEWEST_EVENTS:
        return too_little(
            f"groups need at least {2 * SMALLEST_GROUP} nodes and {FEWEST_EVENTS} events"
        )
    else:
        views, count = _counted_groups(survey, views)
        if count.best == 1:
            advice = "To cut the nodes into groups all the same, give K."
            return Answer("No clear groups were found.", False, (advice,))
        by, K, (silhouette, excess) = count.by, count.best, count.table.loc[count.best]
        sentence = f"The nodes fall into {K} groups, by {GROUPED_BY[by]}."
        if silhouette < DISTINCT:
            sentence += " The groups shade into each other, so another number may do as well."
        notes = [
            f"Their silhouette is {silhouette:.1f}, where 1 is perfect and a cloud with no groups "
            f"has {silhouette - excess:.1f}."
        ]
    with warnings.catch_warnings():  # nodes that coincide make fewer groups, as the table shows
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        labels = grouped(views, K, by)
    if apart := int(np.count_nonzero(sizes[labels < 0])):
        notes.append(f"In no group, as cut off from the rest: {counted(apart, 'node')}.")
    table = pd.DataFrame({"group": labels, "events": sizes})
    members = table[table.group >= 0].sort_values("events", ascending=False, kind="stable")
    rows = [
        (group, len(nodes), ", ".join(map(str, nodes.index[:SHOWN])))
        for group, nodes in members.groupby("group")
    ]
    highlights = pd.DataFrame(rows, columns=["group", "nodes", "the busiest"])
    return Answer(sentence, True, tuple(notes), table, highlights)


def _counted_groups(survey: "Survey", views: Views) -> tuple[Views, GroupCount]:
    """Groups need about a dimension each, and many more split them. So try a smaller fit first."""
    if survey.d is None and survey.fit.d > FEWEST:
        smaller = Views(robust_duase(survey.histogram, FEWEST), "both")
        if 1 < (count := count_groups(smaller)).best <= FEWEST:
            return smaller, count
    return views, count_groups(views)
