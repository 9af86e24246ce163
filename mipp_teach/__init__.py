"""Spectral embedding of Poisson processes on multiplex networks.

>>> import mipp_teach as mt
>>> fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), d=5)
>>> fit.X.shape, fit.Y.shape
((28, 224, 5), (4, 224, 5))
"""

import lazy_loader

# The public names are listed in __init__.pyi, where editors can see them. Each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
