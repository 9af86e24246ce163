"""Exact draws from a model: event times, or the counts in bins."""

from .draws import bin_counts, event_times, refuse_too_many_events

__all__ = ["bin_counts", "event_times", "refuse_too_many_events"]
