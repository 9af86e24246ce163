"""Run in each lesson's kernel, so that a figure drawn twice has exactly the same pixels.

The solver behind matplotlib's constrained layout orders its terms by memory address. So the last
bit of a panel's position varies from run to run, and now and then a pixel with it.
"""

import numpy as np
from matplotlib.layout_engine import ConstrainedLayoutEngine

GRID = 2.0**-24  # of the figure's size. Binary, so that no round decimal lies on a rounding edge
solve = ConstrainedLayoutEngine.execute


def solve_and_round(engine, figure):
    solve(engine, figure)
    for ax in figure.axes:
        in_layout = ax.get_in_layout()
        ax.set_position(np.round(np.divide(ax.get_position(original=True).bounds, GRID)) * GRID)
        ax.set_in_layout(in_layout)  # setting a position takes a panel out of the layout


ConstrainedLayoutEngine.execute = solve_and_round
