"""From files, tables and Dask DataFrames to events."""
