"""What makes the method fast: sampling, storage and the truncated SVD."""
