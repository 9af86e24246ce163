"""The counts as series in time, and the machinery of the tests that are made on them."""
