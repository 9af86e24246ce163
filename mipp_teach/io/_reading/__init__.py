"""The machinery behind `read_events`, in the order in which a file meets it.

files        opens it, and hands it to text, json_lines or workbooks
layout       accounts for each row; rows then takes out the events' columns
conversion   turns the columns into `Events`, through names, times and numbers
partitions   does the same for a Dask DataFrame, one partition at a time
"""
