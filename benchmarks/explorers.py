"""How long each explorer takes to answer a control.

python benchmarks/explorers.py             every explorer
python benchmarks/explorers.py recovery    some of them
"""

import inspect
import sys
from statistics import median
from typing import Any

import numpy as np
from timing import print_machine, print_table, seconds, timed

from mipp_teach import explore
from mipp_teach.explore.controls import choices


def values(control: Any) -> list[Any]:
    """All that a control can be set to, in order."""
    return list(choices(control).values())


def move(control: Any, value: Any) -> float:
    return timed(lambda: setattr(control, "value", value))[0]


def measure(name: str) -> list[str]:
    explorer, nudges, far = getattr(explore, name)(), [], []
    for control in explorer.controls.values():
        start, allowed = control.value, values(control)
        at = allowed.index(start) if start in allowed else abs(np.subtract(allowed, start)).argmin()
        nudges.append(move(control, allowed[at + 1 if at + 1 < len(allowed) else at - 1]))
        control.value = start
    # Push every control to its top, and then try the bottom of each from that corner.
    for control in explorer.controls.values():
        far.append(move(control, values(control)[-1]))
    for control in explorer.controls.values():
        far += [move(control, values(control)[end]) for end in (0, -1)]
    return [f"`{name}`", seconds(median(nudges)), seconds(max(nudges)), seconds(max(far))]


if __name__ == "__main__":
    functions = inspect.getmembers(explore, inspect.isfunction)
    names = [name for name, f in functions if f.__annotations__.get("return") is explore.Explorer]
    print_machine()
    header = ["explorer", "one step, median", "one step, slowest", "far corner"]
    print_table(header, map(measure, sys.argv[1:] or names))
