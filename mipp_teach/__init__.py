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
from .error_bars.covariance import NoErrorBars
from .events import Events
from .histograms import Histogram, histogram
from .model import Model
from .reading.reader import read_events

__all__ = [
    "Embedding",
    "Events",
    "Histogram",
    "Model",
    "NoErrorBars",
    "align",
    "datasets",
    "duase",
    "histogram",
    "models",
    "read_events",
]

# The rest loads on first use, so that the import waits for no plotting or widget code.
_LAZY_MODULES = (
    "exercises",
    "explore",
    "plots",
    "race",
    "self_exciting",
    "studies",
    "theory",
    "thinning",
)
_LAZY_NAMES = {
    "Choice": "analysis.selection",
    "Report": "analysis.diagnostics",
    "check": "analysis.diagnostics",
    "choose_M": "analysis.selection",
    "choose_d": "analysis.selection",
    "cluster": "analysis.clustering",
    "layer_similarity": "analysis.findings",
    "pooled_duase": "pooled.estimator",
    "tsne": "analysis.clustering",
    "unusual": "analysis.findings",
    "write_table": "analysis.tables",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f".{name}", __name__)
    if name in _LAZY_NAMES:
        return getattr(import_module(f".{_LAZY_NAMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_LAZY_MODULES, *_LAZY_NAMES])
