"""Cutting a window of time into bins, on the number line or on the calendar.

`cutting` finds the edges, with `widths` for the arithmetic and `strays` and `stamps` as its guards.
`binning` puts times into the bins. `clocks` deals with time zones.
"""
