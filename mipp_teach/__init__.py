"""Spectral embedding of Poisson processes on multiplex networks.

>>> import mipp_teach as mt
>>> fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), d=5)
>>> fit.X.shape, fit.Y.shape
((28, 224, 5), (4, 224, 5))
"""

from importlib import import_module
from typing import Any

from . import datasets, models
from .alignment import align
from .embedding import Embedding, duase
from .events import Events
from .histograms import Histogram, histogram
from .model import Model
from .reading import read_events

__all__ = [
    "Embedding",
    "Events",
    "Histogram",
    "Model",
    "align",
    "datasets",
    "duase",
    "histogram",
    "models",
    "read_events",
]

# The rest loads on first use, so that the import waits for no plotting or widget code.
_LAZY_MODULES = ("exercises", "explore", "plots", "studies", "theory")
_LAZY_FUNCTIONS = {
    "check": "diagnostics",
    "choose_M": "selection",
    "choose_d": "selection",
    "cluster": "clustering",
    "layer_similarity": "findings",
    "pooled_duase": "pooled",
    "tsne": "clustering",
    "unusual": "findings",
    "write_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f".{name}", __name__)
    if name in _LAZY_FUNCTIONS:
        return getattr(import_module(f".{_LAZY_FUNCTIONS[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_LAZY_MODULES, *_LAZY_FUNCTIONS])
