"""Time this library and its peers side by side, check the answers, and print the tables."""

import argparse
import sys
from collections.abc import Iterator

import matplotlib
import solvers
import workflows
from timing import megabytes, print_machine, print_table, seconds

ROWS = {
    "dense": "`duase`, dense: section 4.1, N = 500, M = 50, d = 2",
    "small": "`duase`, small: two years of the Enron e-mails by week, d = 10",
    "sparse": "`duase`, sparse: N = 567, M = 28, L = 10, d = 10, a million events",
    "large": "`duase`, sparse: N = 20,000, M = 50, L = 5, d = 10, ten million events",
    "narrow": "`duase`, a narrow gap: N = 12,000, M = 40, L = 4, d = 8 for a rank of 10",
    "noise": "`duase`, into the noise: N = 2,000, M = 20, L = 4, d = 5 for a rank of 3",
    "flights": "a DataFrame to an embedding: the 459,183 flights",
    "log": "a DataFrame to an embedding: five million events",
    "slider": "a slider's move to its new picture",
    "study": "a rates study of 60 fits",
    "start_up": "importing the reader, `histogram` and `duase`",
}


def cell(took: float, right: bool) -> str:
    return seconds(took) + ("" if right else " (inaccurate)")


def lead(results: workflows.Results, among: str = "") -> tuple[str, str]:
    """The fastest accurate peer with `among` in its name, and how many times faster we are."""
    (_, (ours, _)), *peers = results.items()
    if rivals := [(took, peer) for peer, (took, right) in peers if right and among in peer]:
        took, peer = min(rivals)
        return f"{seconds(took)}, {peer}", f"{took / ours:.1f}×"
    return "", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="leave out graspologic and pyemb")
    parser.add_argument("--tune", action="store_true", help="first search the peers' settings")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"rows must be among {', '.join(ROWS)}; got {', '.join(unknown)}.")
    matplotlib.use("agg")
    results = {}

    def summary() -> Iterator[list[str]]:
        for row in given.rows or ROWS:
            if row in solvers.PROBLEMS:
                if given.tune:
                    solvers.tune(row)
                results[row] = solvers.compare(row, old=not given.quick)
            else:
                results[row] = getattr(workflows, row)()
            yield [ROWS[row], cell(*results[row]["mipp_teach"]), *lead(results[row])]

    print_machine()
    print_table(["work", "mipp_teach", "fastest peer", "our speed-up"], summary())
    if svd_rows := [row for row in results if row in solvers.PROBLEMS]:
        cells = [{peer: cell(*result) for peer, result in results[row].items()} for row in svd_rows]
        times = [
            [peer, *(column.get(peer, "no setting passes") for column in cells)]
            for peer in cells[0]
        ]
        leads = [lead(results[row], among="untuned")[1] for row in svd_rows]
        print_table(["solver", *svd_rows], [*times, ["our speed-up over the untuned", *leads]])
    if "large" in results:
        print(f"The large row's peak memory, with the counts: {megabytes(solvers.memory('large'))}")
    if wrong := [row for row in results if not results[row]["mipp_teach"][1]]:
        sys.exit(f"Our answer was wrong in: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
