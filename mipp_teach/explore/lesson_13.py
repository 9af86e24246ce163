"""The explorer that plants a change, and counts who is found."""

import warnings
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..analysis.changes import changes
from ..embedding import duase
from ..histograms import Histogram
from ..plots.style import COLOURS, GREY, TRUTH, key, legend_above
from .controls import dial, slider
from .explorer import Caption, Explorer, Unavailable

__all__ = ["planted_change"]

TEAMS = 4
HOME, AWAY = 4.0, 0.4  # events on an edge of one layer in the whole window: few, so that N matters
EVERY = 5  # one node in five moves, so that power is a share of a dozen or so
LEVEL = 0.05
SMALLEST_SHOWN = 1e-4  # smaller p-values are drawn here
MOVER: dict[str, Any] = {"marker": "s", "color": COLOURS[1], "ms": 6}
STEADY: dict[str, Any] = {"marker": "o", "color": COLOURS[0], "ms": 4}


def _teams(N: int, M: int, L: int, size: float, when: float, seed: int) -> Histogram:
    """From time `when`, each mover sends a share `size` of its events as the next team does."""
    team, mover = np.arange(N) % TEAMS, np.arange(N) % EVERY == 0
    usual, new = (np.where((team[:, None] + k) % TEAMS == team, HOME, AWAY) for k in (0, 1))
    after = np.clip(np.arange(1, M + 1) - when * M, 0, 1)  # the share of each bin
    rates = usual + size * after[:, None, None] * mover[:, None] * (new - usual)
    return Histogram.from_counts(
        np.random.default_rng(seed).poisson(rates[:, None] / M, (M, L, N, N))
    )


def planted_change() -> Explorer:
    """One node in five moves some of its events to another team. Who is found, or blamed?"""

    def setup(figure: Figure) -> Any:
        tests, shares = figure.subplots(1, 2, width_ratios=[3, 2])
        tests.set(xlim=(0, 1), yscale="log", ylim=(1.5, SMALLEST_SHOWN / 2))
        tests.set(xlabel="estimated time of the change", ylabel="p-value")
        tests.set_yticks([1, LEVEL, 0.001, SMALLEST_SHOWN], ["1", "0.05", "0.001", "≤ 0.0001"])
        tests.minorticks_off()
        tests.axhline(LEVEL, color=GREY, lw=1, ls=":")
        tests.set_title("Each sender's test of partners")
        shares.set(xlim=(-0.6, 1.6), ylim=(0, 1.12), title="Who has p < 0.05?")
        shares.set_xticks([0, 1], ["movers:\npower", "steady nodes:\nfalse alarms"])
        shares.yaxis.set_major_formatter(PercentFormatter(1))
        keys = [key("mover", **MOVER), key("steady node", **STEADY)]
        legend_above(figure, [*keys, key("true time", color=TRUTH, ls="--")])
        return tests, shares

    def draw(
        axes: Any, seed: int, size: float, when: float, N: int, M: int, L: int, d: int
    ) -> Caption:
        tests, shares = axes
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = changes(duase(_teams(N, M, L, size, when, seed), d), rng=seed)
        if table.empty:
            raise Unavailable(f"{M} bins are too few to tell: they have too few orders to shuffle.")
        table = table[(table.side == "source") & (table.kind == "partners")]
        moved, p = (table.node % EVERY == 0).to_numpy(), table.p_value.to_numpy()
        tests.axvline(when, color=TRUTH, ls="--", lw=1.2)
        for rows, style in (~moved, STEADY), (moved, MOVER):
            tests.plot(table.time[rows], p[rows].clip(SMALLEST_SHOWN), ls="", alpha=0.8, **style)
        power, false_alarms = heights = [np.mean(p[rows] < LEVEL) for rows in (moved, ~moved)]
        bars = shares.bar([0, 1], heights, 0.6, color=[MOVER["color"], STEADY["color"]])
        shares.bar_label(bars, fmt="{:.0%}")
        kept = table.q_value.to_numpy() < LEVEL
        return Caption(
            f"Power {power:.0%}, false alarms {false_alarms:.0%}. With q < 0.05: "
            f"{sum(kept & moved)} of {sum(moved)} movers, and {sum(kept & ~moved)} of the rest.",
            power=power,
            false_alarms=false_alarms,
            smallest_p=p.min(),
        )

    return Explorer(
        "finding a planted change",
        alt="Each node's p-value against its estimated date, and bars for power and false alarms.",
        controls={
            "size": dial("share moved", 0, 1, 0.4),
            "when": dial("time", 0.1, 0.9, 0.5),
            "N": slider("nodes N", range(40, 161, 20), 60),
            "M": slider("bins M", [4, 8, 12, 20, 40, 80], 20),
            "L": slider("layers L", range(1, 5), 1),
            "d": slider("dimensions d", [1, 2, 4, 8, 16, 32], 4),
        },
        setup=setup,
        draw=draw,
        asked={"size": [0], "when": [0.9], "N": [120], "M": [4, 8], "L": [2], "d": [1, 32]},
    )
