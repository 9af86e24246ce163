"""How often choose_d is right, and how close choose_M comes to the best M. For docs/analysis.md.

python benchmarks/choices.py [draws]
"""

import sys

import numpy as np

import mipp_teach as mt
from mipp_teach import models
from mipp_teach.theory import people
from mipp_teach.theory.accuracy import errors

FOR_D = [  # a model and M, with a signal ratio only just above 1
    (models.smooth_blocks(N=150), 10),
    (models.stepped_blocks(N=140), 10),
    (models.random_blocks(N=100, d=3, rate=0.33, rng=0), 10),
    (models.random_blocks(N=40, L=1, d=2, rate=15, rng=0), 60),
    (models.random_blocks(N=120, d=6, rate=0.38, rng=0), 10),
    (models.random_curves(N=100, d=4, rate=0.5, rng=0), 10),
    (models.random_curves(N=100, d=1, rate=0.13, rng=0), 10),
    (models.random_curves(N=100, d=12, rate=0.95, rng=0), 5),
]
FOR_M = [
    models.random_blocks(N=100, d=3, rate=5, rng=0),
    models.random_blocks(N=30, d=2, rate=10, rng=0),
    models.random_curves(N=80, d=2, rate=10, rng=0),
    models.random_curves(N=60, d=4, rate=30, rng=0),
    models.smooth_blocks(N=200),
    models.stepped_blocks(N=150),
]
FOR_PEOPLE = [  # hubs, habits and bursts, on random blocks with N = 150 and d = 3
    (0, 0, 0.5),
    (0, 0, 0.8),
    (0, 1, 0.5),
    (1, 0, 0.5),
    (1, 1, 0.5),
]


def name(model):
    return f"{model.name}, N = {model.N}, L = {model.L}, d = {model.d}"


def table_for_d(draws):
    print("| model | M | signal ratio | d right | elbow right |\n| --- | --- | --- | --- | --- |")
    for model, M in FOR_D:
        found = [
            mt.choose_d(model.sample_histogram(M, rng=k), rng=1000 + k, progress=False)
            for k in range(draws)
        ]
        right = np.sum([(c.best == model.d, c.elbow == model.d) for c in found], axis=0)
        ratio = mt.theory.signal_ratio(model, M)
        print(f"| {name(model)} | {M} | {ratio:.2f} | {right[0]}/{draws} | {right[1]}/{draws} |")


def both_errors(fit, model):
    """The root-mean-square errors of the intensities and of the aligned X, in continuous time."""
    t = (np.arange(960) + 0.5) / 960
    X = np.concatenate([fit.at(t), -model.X(t)], axis=-1).reshape(-1, 2 * model.d)
    Y = np.concatenate([fit.Y, model.Y], axis=-1).reshape(-1, 2 * model.d)
    return np.sqrt(np.sum((X.T @ X) * (Y.T @ Y)) / len(X) / len(Y)), errors(fit, model)["X_rms"]


def table_for_M(draws):
    print("| model | M chosen | signal ratio | intensities | aligned X |\n" + "| --- " * 5 + "|")
    for model in FOR_M:
        chosen, excess = [], []
        for k in range(draws):
            events = model.sample_events(rng=k)
            M = mt.choose_M(events, model.d, rng=1000 + k, progress=False).best
            error = {
                size: both_errors(mt.duase(mt.histogram(events, size), model.d), model)
                for size in {*range(2, 33), 40, 48, M}
            }
            chosen.append(M)
            excess.append(error[M] / np.min(list(error.values()), axis=0) - 1)
        ratio = mt.theory.signal_ratio(model, max(chosen))
        sizes = ", ".join(map(str, sorted(set(chosen))))
        worst = " | ".join(f"{share:.0%}" for share in np.max(excess, axis=0))
        print(f"| {name(model)} | {sizes} | {ratio:.2f} | {worst} |")


def table_for_people(draws):
    columns = "hubs | habits | bursts | d right | d right, robust | M chosen | best M | aligned X"
    print(f"| {columns} |\n" + "| --- " * 8 + "|")
    for hubs, habits, bursts in FOR_PEOPLE:
        right, chosen, ideal, excess = np.zeros(2, int), [], [], []
        for k in range(draws):
            blocks = models.random_blocks(N=150, d=3, rate=10, rng=k)
            model = people.with_hubs(blocks, hubs, rng=k)
            events = people.sample_events(model, habits=habits, bursts=bursts, rng=k)
            options = {"rng": 1000 + k, "progress": False}
            right += [
                mt.choose_d(mt.histogram(events, 4), estimator=estimator, **options).best == 3
                for estimator in (mt.duase, mt.robust_duase)
            ]
            chosen.append(mt.choose_M(events, 3, **options).best)
            error = {
                M: errors(mt.duase(mt.histogram(events, M), 3), model)["X_rms"]
                for M in {*range(1, 13), chosen[-1]}
            }
            ideal.append(min(error, key=error.get))
            excess.append(error[chosen[-1]] / error[ideal[-1]] - 1)
        cells = [hubs, habits, bursts, *(f"{count}/{draws}" for count in right)]
        cells += [f"{min(sizes)} to {max(sizes)}" for sizes in (chosen, ideal)]
        print("|", " | ".join(map(str, cells)), f"| {max(excess):.0%} |", flush=True)


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 12
    table_for_d(draws)
    print()
    table_for_M(max(1, draws // 4))
    print()
    table_for_people(max(1, draws // 2))
