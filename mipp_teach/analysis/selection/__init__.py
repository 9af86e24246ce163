"""Choosing d and M: fit to most pairs of nodes, and see which choice best predicts the rest."""

from .bins import choose_M
from .choice import FEWEST_EVENTS, Choice
from .dimension import choose_d, elbow

__all__ = ["FEWEST_EVENTS", "Choice", "choose_M", "choose_d", "elbow"]
