"""Lesson 10 on a million events: time by cell, and peak memory, each log in its own process.

python benchmarks/your_data.py                 logs with 1,000, 10,000 and 100,000 nodes
python benchmarks/your_data.py 5000            one with so many nodes
python benchmarks/your_data.py --logs FOLDER   instead, what a survey says of the public logs
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
import numpy as np
import pandas as pd
import psutil
from real_logs import copenhagen
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt

LESSON = Path(__file__).parents[1] / "notebooks" / "10_your_data.py"
EVENTS, TEAMS = 1_000_000, 8


# The files of real_logs.py, with nothing said of them but their columns.
COLUMNS = {
    "brazil_flights_2021_04.csv.gz": (4, 5, 9, 0),
    "bay_bikes_2014.csv.gz": ("start_terminal", "end_terminal", "start_date", "subscription_type"),
    "primary_school.tsv.gz": (1, 2, 0, None),
    "hospital.tsv.gz": (1, 2, 0, None),
    "college_messages.txt.gz": (0, 1, 2, None),
}


def survey_public_logs(folder: Path) -> None:
    logs = {"flights": mt.datasets.us_flights(), "Enron": mt.datasets.enron_emails()}
    logs["Copenhagen"] = copenhagen(folder)
    for file, (source, target, when, layer) in COLUMNS.items():
        logs[file] = mt.read_events(
            folder / file, source=source, target=target, time=when, layer=layer
        )
    for name, events in logs.items():
        survey = mt.survey(events)
        print(f"\n{name}, in bins of {survey.width}", survey, sep="\n")


def write_log(path: Path, N: int) -> None:
    """Ninety days of messages in four layers, with hubs, teams, and pairs that keep in touch."""
    rng = np.random.default_rng(0)
    sizes = rng.lognormal(sigma=1.2, size=N)
    source, target = rng.choice(N, (2, EVENTS // 3), p=sizes / sizes.sum())
    in_team = (target - target % TEAMS + source % TEAMS) % N
    target = np.where(rng.random(len(source)) < 0.8, in_team, target)
    habits = rng.lognormal(size=len(source))
    pair = rng.choice(len(source), EVENTS, p=habits / habits.sum())
    names = np.array([f"person{k}@example.org" for k in range(N)], dtype=object)
    seconds = pd.to_timedelta(rng.integers(90 * 86_400, size=EVENTS), "s")
    columns = {"from": names[source[pair]], "to": names[target[pair]]}
    columns["kind"] = rng.choice(["mail", "chat", "call", "visit"], EVENTS)
    pd.DataFrame(columns | {"when": pd.Timestamp("2024-01-01") + seconds}).to_csv(path, index=False)


def run_lesson(path: str) -> None:
    """Run every cell on this file as a notebook would, pictures and all."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.core.pylabtools import select_figure_formats
    from IPython.utils.capture import capture_output

    shell, spent = InteractiveShell.instance(), {}
    shell.display_formatter.active_types = shell.display_formatter.format_types
    select_figure_formats(shell, "png")
    for cell in jupytext.read(LESSON).cells:
        if cell.cell_type == "code":
            code = cell.source.replace("None,  # your file", f"{path!r},  #")
            start = time.perf_counter()
            with capture_output():
                shell.run_cell(code.replace("layer=None", "layer='kind'")).raise_error()
            spent[code.splitlines()[0]] = time.perf_counter() - start
    survey = shell.user_ns["your_survey"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
    print(f"{survey.read.sentence} d = {survey.fit.d}. {survey.groups.sentence}")
    print(
        f"  {time.time() - psutil.Process().create_time():.1f} s in all, and {peak:.2f} GB at most"
    )
    teams = survey.events.nodes.str.extract(r"(\d+)")[0].astype(int) % TEAMS
    if survey.groups.found:
        agreement = adjusted_rand_score(teams, survey.groups.table.group)
        print(f"  adjusted Rand index with the teams: {agreement:.2f}")
    for line, seconds in sorted(spent.items(), key=lambda item: -item[1])[:5]:
        print(f"  {seconds:5.1f} s  {line}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--file"]:
        run_lesson(sys.argv[2])
    elif sys.argv[1:2] == ["--logs"]:
        survey_public_logs(Path(sys.argv[2]))
    else:
        for N in map(int, sys.argv[1:] or ["1000", "10000", "100000"]):
            with TemporaryDirectory() as folder:
                write_log(path := Path(folder) / "log.csv", N)
                subprocess.run([sys.executable, __file__, "--file", path], check=True)
