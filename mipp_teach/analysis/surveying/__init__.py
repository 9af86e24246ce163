"""A first look at a log: the usual questions, each answered by a sentence and a picture.

`_preparing` makes the log ready, and `_bins` and `_dimension` choose settings. `_about_the_log`,
`_groups` and `_findings` put the answers into words, and `survey` ties them together.
"""
