"""Files in and tables out, Dask, and the data sets that ship with the package."""

from . import datasets

__all__ = ["datasets"]
