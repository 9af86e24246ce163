"""Private machinery: storage, bin edges, sampling, the SVD and the sums behind error bars."""
