"""The steps of `robust_duase`: caps, axes, activity, affinities and error bars."""
