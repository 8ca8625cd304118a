"""Simulated data with a known truth."""

from ._regression import block_correlation, correlated_design, sparse_response

__all__ = ["block_correlation", "correlated_design", "sparse_response"]
