"""Cutting a window of time into bins, on the number line or on the calendar."""
