"""The truncated SVD. SciPy's `svds` is slower on counts, and can miss a repeated singular value."""

from .solver import (
    Scaled,
    next_singular_value,
    product_svd,
    signs_of_largest,
    sketched_svd,
    truncated_svd,
)

__all__ = [
    "Scaled",
    "next_singular_value",
    "product_svd",
    "signs_of_largest",
    "sketched_svd",
    "truncated_svd",
]
