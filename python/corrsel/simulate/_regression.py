"""Correlated designs, and responses planted on a few of their columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._features import read_features
from .._options import check_choice, check_count, check_number, draw_seed
from .._types import Floats, Mask


def block_correlation(blocks: ArrayLike, within: float | ArrayLike, between: float = 0.0) -> Floats:
    """A correlation matrix that is constant within blocks of features.

    Parameters
    ----------
    blocks : array of shape (n_features,)
        Each feature's block; `[0, 1] * 5` gives two interleaved blocks of five.
    within : float or array
        The correlation within every block, or one for each block in sorted order.
    between : float, default=0
        The correlation between features of different blocks.
    """
    if np.ndim(blocks) != 1 or np.size(blocks) == 0:
        raise ValueError(f"blocks must list the block of each feature, got {blocks!r:.80}.")
    labels, block_of = np.unique(np.asarray(blocks), return_inverse=True)
    given = np.atleast_1d(within).tolist()
    if len(given) not in (1, len(labels)):
        raise ValueError(f"within needs 1 or {len(labels)} correlations, got {len(given)}.")
    inside = np.resize([check_number("within", value, -1, 1) for value in given], len(labels))
    between = check_number("between", between, -1, 1)
    matrix = np.where(block_of[:, None] == block_of, inside[block_of], between)
    np.fill_diagonal(matrix, 1)
    return matrix


def correlated_design(
    n_samples: int, correlation: ArrayLike, *, random_state: Any = None
) -> Floats:
    """Rows drawn from the normal law with mean 0 and this correlation or covariance matrix."""
    check_count("n_samples", n_samples, 1)
    matrix = np.asarray(correlation, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape != matrix.T.shape or not np.allclose(matrix, matrix.T):
        raise ValueError("correlation must be a square, symmetric matrix without NaN.")
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -1e-8 * abs(values[-1]):
        raise ValueError(
            f"No data can have this correlation matrix: its smallest eigenvalue is {values[0]:.3g}."
        )
    # The symmetric root is unique, so a seed gives the same data with any LAPACK.
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return np.random.default_rng(draw_seed(random_state)).normal(size=(n_samples, len(root))) @ root


def sparse_response(
    X: ArrayLike,
    support: Any = 5,
    *,
    snr: float = 5.0,
    family: str = "gaussian",
    random_state: Any = None,
) -> tuple[Floats, Mask]:
    """Plant a response on a few columns of X.

    Each true column, standardised, gets an effect of size 1 to 2 with a random sign.

    Parameters
    ----------
    X : array or data frame of shape (n_samples, n_features)
    support : int, or names, positions or mask, default=5
        How many columns to choose at random, or which.
    snr : float, default=5
        The signal's variance over the noise's. For "binomial" and "cox" the noise is that of the
        latent logistic or log-time model; for "poisson" it is about that of a log count, at mean 5.
    family : {"gaussian", "binomial", "poisson", "cox"}, default="gaussian"
        "cox" gives the columns (time, event), with about a third of the rows censored.

    Returns
    -------
    y : ndarray
    truth : ndarray of bool, of shape (n_features,)
    """
    check_choice("family", family, ("gaussian", "binomial", "poisson", "cox"))
    check_number("snr", snr, 0, exclude_low=True)
    features = read_features(X)
    encoding, n = features.encoding, features.n_rows
    rng = np.random.default_rng(draw_seed(random_state))
    if isinstance(support, int | np.integer):
        values = features.values
        highest, lowest = (
            np.ravel(v.toarray() if hasattr(v, "toarray") else v)
            for v in (values.max(axis=0), values.min(axis=0))
        )
        varying = np.flatnonzero(encoding.by_feature(highest > lowest))
        support = rng.choice(
            varying, check_count("support", support, 1, len(varying)), replace=False
        )
    truth = encoding.find(support, "support")
    active = features.columns(np.flatnonzero(truth[encoding.feature_of]))
    active = active[:, np.ptp(active, axis=0) > 0]
    if active.shape[1] < max(truth.sum(), 1):
        raise ValueError("support must name at least one column, and none that is constant.")
    count = active.shape[1]
    effects = rng.uniform(1, 2, count) * rng.choice([-1, 1], count)
    signal = (active - active.mean(axis=0)) / active.std(axis=0) @ effects
    if family == "gaussian":
        return signal + rng.normal(size=n) * signal.std() / np.sqrt(snr), truth
    signal *= np.sqrt(snr) / signal.std()
    if family == "binomial":
        return (rng.random(n) < special.expit(signal * np.pi / np.sqrt(3))).astype(
            np.float64
        ), truth
    if family == "poisson":
        return rng.poisson(5 * np.exp(signal / np.sqrt(5))).astype(np.float64), truth
    hazard = np.exp(signal * np.pi / np.sqrt(6))
    times, censoring = (
        rng.exponential(size=n) / hazard,
        3 * rng.exponential(size=n) / rng.permutation(hazard),
    )
    return np.c_[np.minimum(times, censoring), times <= censoring], truth
