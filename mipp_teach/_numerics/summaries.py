"""What a log says of itself when it is printed, with hints on how it might be better read."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .arguments import preview

ROWS_SAMPLED = 100_000  # enough to judge the order of source and target
FEWEST_PAIRS = 12  # by chance, so many directed pairs all point one way 1 time in 2,000
NEARLY_ALL = 0.95


def of_events(events: Any) -> str:
    rows = "" if events.weight is None else f" in {counted(len(events.time), 'row')}"
    lines = [
        counted(len(events), "event") + rows + (f" from {events.name}" if events.name else ""),
        f"{counted(events.N, 'node')}: {preview(events.nodes)}",
        f"{counted(events.L, 'layer')}: {preview(events.layers)}",
    ]
    if len(events.time):
        start, end = events.window or (events.time.min(), events.time.max())
        lines.append(f"from {start} to {end}")
    if events.left_out is not None:
        reasons = events.left_out["reason"].value_counts().to_dict()
        lines.append(f"{counted(len(events.left_out), 'row')} left out: {by_reason(reasons)}")
    return "\n  ".join([*lines, *_hints(events), *events.notes])


def by_reason(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} with {reason}" for reason, count in counts.items())


def _hints(events: Any) -> Iterator[str]:
    sample = slice(None, None, len(events.time) // ROWS_SAMPLED + 1)
    pairs = np.unique(events.source[sample].astype(np.int64) * events.N + events.target[sample])
    source, target = np.divmod(pairs, events.N)
    up, down = np.sum(source < target), np.sum(source > target)
    if up + down < FEWEST_PAIRS:
        return
    sends = np.zeros(events.N, bool)
    sends[events.source] = True
    if not sends[events.target].any():
        sources, targets = sends.sum(), len(np.unique(events.target))
        yield f"two kinds of node: {counted(sources, 'source')} and {counted(targets, 'target')}"
    elif max(up, down) >= NEARLY_ALL * (up + down):
        yield (
            f"The source nearly always sorts {'before' if up > down else 'after'} the target. "
            "If these events have no direction, use .undirected()."
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"
