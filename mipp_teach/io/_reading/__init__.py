"""The machinery behind `read_events`, in the order in which a file meets it.

files        opens it, and hands it to text, json_lines or workbooks
text         cuts it into rows, through delimited; plain_text is a quicker way for the usual file
headers      finds the layout from the first rows
layout       says what each row is; rows applies that, and takes out the events' columns
misfits      refuses a row whose values have shifted, or that holds totals
conversion   turns the columns into `Events`, through names, times and numbers
partitions   does the same for a Dask DataFrame, one partition at a time
"""
