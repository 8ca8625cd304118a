"""Scores of selections against a known truth, their stability, and concordance."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ._options import check_number
from ._outcome import are_misaligned
from ._types import Floats, Mask

if TYPE_CHECKING:
    from ._selectboost import SelectBoost

__all__ = ["concordance", "scores_by_level", "selection_scores", "stability"]


def selection_scores(truth: ArrayLike, selected: ArrayLike) -> pd.Series:
    """Precision, recall, specificity, f1, f0.5 and f2 of one mask against the true one.

    A ratio with nothing to count, such as the precision of an empty selection, is 0.

    Parameters
    ----------
    truth, selected : masks of shape (n_features,)
        True for the features that have an effect, and for those that were selected.

    Returns
    -------
    Series
        The six scores, each from 0 to 1.
    """
    _require_aligned(truth=truth, selected=selected)
    is_ranking = isinstance(selected, pd.Series) and selected.index.name == "feature"
    if is_ranking and not isinstance(truth, pd.Series):
        raise ValueError(
            "selected is a column of summary(), whose rows are ranked, not in the order of X. "
            "Pass the model's get_support()."
        )
    truth, selected = _mask("truth", truth, 1), _mask("selected", selected, 1)
    return pd.Series({name: float(value) for name, value in _scores(truth, selected).items()})


def scores_by_level(
    truth: ArrayLike,
    model: SelectBoost,
    thresholds: ArrayLike | None = None,
    *,
    monotone: bool = True,
) -> pd.DataFrame:
    """Score the features whose frequency reaches a threshold, at every level of a SelectBoost fit.

    Parameters
    ----------
    truth : mask of shape (n_features,)
        True for the features that have an effect.
    model : fitted SelectBoost
        Its `keep` covariates are left out of the count.
    thresholds : float or list, optional
        By default the model's own.
    monotone : bool, default=True
        Use the monotone frequencies, not the raw ones.

    Returns
    -------
    DataFrame
        The columns threshold, c0, n_selected, and those of `selection_scores`.
    """
    check_is_fitted(model)
    if not hasattr(model, "c0_"):
        raise TypeError(f"model must be a fitted SelectBoost, got {type(model).__name__}.")
    if isinstance(truth, pd.Series) and hasattr(model, "feature_names_in_"):
        _require_aligned(X=pd.Series(index=model.feature_names_in_), truth=truth)
    truth = _mask("truth", truth, 1)
    _check_lengths(truth, model.frequencies_)
    ranked = ~model._kept
    frequencies = (model.monotone_frequencies_ if monotone else model.frequencies_)[:, ranked]
    tables = []
    for threshold in np.ravel(model.threshold if thresholds is None else thresholds).tolist():
        selected = frequencies >= check_number("thresholds", threshold, 0, 1)
        columns = {"threshold": threshold, "c0": model.c0_, "n_selected": selected.sum(axis=1)}
        tables.append(pd.DataFrame(columns | _scores(truth[ranked], selected)))
    return pd.concat(tables, ignore_index=True)


def stability(selections: ArrayLike) -> float:
    """How well repeated selections agree: 1 if identical, and about 0 if they agree by chance.

    The measure is that of Nogueira, Sechidis and Brown (2018).

    Parameters
    ----------
    selections : masks of shape (n_selections, n_features)
        At least two.

    Returns
    -------
    float
        At most 1.
    """
    masks = _mask("selections", selections, 2)
    if len(masks) < 2:
        raise ValueError(f"stability needs at least 2 selections, got {len(masks)}.")
    shares = masks.mean(axis=0)
    by_chance = shares.mean() * (1 - shares.mean()) if len(shares) else 0
    variances = shares * (1 - shares) * len(masks) / (len(masks) - 1)
    return float(1 - variances.mean() / by_chance) if by_chance else 1.0


def concordance(times: ArrayLike, events: ArrayLike, risk: ArrayLike) -> float:
    """Harrell's C: the share of comparable pairs in which the earlier event has the higher risk.

    Tied risks count one half, and so does a sample without any comparable pair. A row censored at
    the time of an event outlives it.

    Parameters
    ----------
    times : array of shape (n_samples,)
        When each row had its event, or was censored.
    events : mask of shape (n_samples,)
        True or 1 for an event.
    risk : array of shape (n_samples,)
        The predictions; higher means an earlier event.

    Returns
    -------
    float
        From 0 to 1; 0.5 is chance.
    """
    _require_aligned(times=times, events=events, risk=risk)
    times, risk = np.asarray(times, dtype=np.float64), np.asarray(risk, dtype=np.float64)
    events = _mask("events", events, 1)
    if not times.shape == risk.shape == events.shape or np.isnan([times, risk]).any():
        raise ValueError("times, events and risk need one number per row each, and no NaN.")
    # In this order, the rows that outlive an event are a prefix.
    place = 2 * np.unique(-times, return_inverse=True)[1] + events
    order = np.argsort(place)
    ranks = np.unique(risk, return_inverse=True)[1]
    prefixes, own = np.searchsorted(place[order], place[events]), ranks[events]
    n, twice_lower = len(times), 0
    # A prefix splits into one block per binary digit of its length; each block is searched sorted.
    for bit in range(n.bit_length()):
        keys = np.sort((np.arange(n) >> bit) * n + ranks[order])
        has_block = (prefixes >> bit) & 1 == 1
        block = (prefixes[has_block] >> bit) - 1
        sought = block * n + own[has_block]
        found = np.searchsorted(keys, sought) + np.searchsorted(keys, sought, side="right")
        twice_lower += (found - 2 * (block << bit)).sum()
    return float(twice_lower / (2 * prefixes.sum())) if prefixes.any() else 0.5


def _require_aligned(**inputs: Any) -> None:
    """Refuse Series whose labels disagree, as a `summary()` does with the order of X's columns."""
    indexes = {name: one.index for name, one in inputs.items() if isinstance(one, pd.Series)}
    for first, name in combinations(indexes, 2):
        if are_misaligned(indexes[first], indexes[name]):
            raise ValueError(
                f"{name} has the labels of {first} in another order. Align it with "
                f".loc, or pass {name}.to_numpy() to pair by position."
            )


def _mask(name: str, values: ArrayLike, ndim: int) -> Mask:
    array = np.asarray(values)
    if array.dtype == object and pd.api.types.infer_dtype(array.ravel(), skipna=False) == "boolean":
        array = array.astype(bool)
    is_mask = array.dtype == bool or (array.dtype.kind in "iuf" and np.isin(array, (0, 1)).all())
    if array.ndim != ndim or not is_mask:
        raise ValueError(
            f"{name} must be a {ndim}-dimensional mask of True and False, such as get_support() "
            "gives, not positions or names."
        )
    return array.astype(bool, copy=False)


def _check_lengths(truth: Mask, selected: Any) -> None:
    if selected.shape[-1] != len(truth):
        raise ValueError(
            f"truth has {len(truth)} features, but the selection {selected.shape[-1]}."
        )


def _scores(truth: Mask, selected: Mask) -> dict[str, Any]:
    _check_lengths(truth, selected)

    def ratio(part: Any, whole: Any) -> Floats:
        return part / np.where(whole > 0, whole, 1)

    hits, n_selected, n_true = (selected & truth).sum(axis=-1), selected.sum(axis=-1), truth.sum()
    return {
        "precision": ratio(hits, n_selected),
        "recall": ratio(hits, n_true),
        "specificity": ratio((~selected & ~truth).sum(axis=-1), (~truth).sum()),
        **{f"f{b:g}": ratio((1 + b * b) * hits, b * b * n_true + n_selected) for b in (1, 0.5, 2)},
    }
