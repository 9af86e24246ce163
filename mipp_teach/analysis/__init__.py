"""Work on real data: choosing M and d, checking the model, clustering and exporting."""

from . import thinning

__all__ = ["thinning"]
