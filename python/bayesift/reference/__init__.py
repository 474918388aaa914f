"""A plain NumPy twin of every native kernel, to read, to test against and to measure against.

Nothing here imports the extension. These functions follow the kernels as they change, so they are
outside the promise of a stable interface.
"""

from bayesift.reference._edges import mdl_edges, quantile_edges
from bayesift.reference._gaussian import column_log_densities, column_moments, log_density, moments
from bayesift.reference._linear import binarised, linear_sums, sum_by_class
from bayesift.reference._score import log_probabilities, looked_up_terms, probabilities, sum_terms
from bayesift.reference._states import (
    bin_states,
    category_states,
    code_extent,
    code_states,
    count,
    find_categories,
)

__all__ = [
    "bin_states",
    "binarised",
    "category_states",
    "code_extent",
    "code_states",
    "column_log_densities",
    "column_moments",
    "count",
    "find_categories",
    "linear_sums",
    "log_density",
    "log_probabilities",
    "looked_up_terms",
    "mdl_edges",
    "moments",
    "probabilities",
    "quantile_edges",
    "sum_by_class",
    "sum_terms",
]
