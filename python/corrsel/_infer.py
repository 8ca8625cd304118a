"""P-values and intervals that stay valid after selection."""

from __future__ import annotations

import warnings
from itertools import takewhile
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.parallel import delayed

from ._base import Estimator, Selector
from ._features import Features, read_features
from ._folds import Fold, make_folds
from ._multiplicity import ADJUSTMENTS, adjusted, combine_splits
from ._options import check_choice, check_count, check_number, draw_seed, first_few
from ._outcome import Outcome
from ._outside import OutsideSelector
from ._selective import exact_selector, selective_table
from ._stages import Stage, columns_of, fit_stages, pipeline_steps, require_selection, source_of
from ._study import Study, parts_of, read_study, run_all
from ._subset_search import unit_columns
from ._types import Floats, Ints, Mask
from ._wald import Estimates, estimate, independent_columns

METHODS = ("multi_split", "split", "selective", "full")
# Wald tests of logistic and Cox models need about this many events for each coefficient.
_EVENTS_PER_COLUMN = 4


def infer(
    selector: Any,
    X: Any,
    y: Any,
    method: str = "multi_split",
    level: float = 0.95,
    adjust: str = "holm",
    test_size: float = 0.5,
    groups: Any = None,
    random_state: Any = None,
    *,
    n_splits: int = 50,
    sigma: float | None = None,
    family: str = "auto",
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> pd.DataFrame:
    """Test features in a way that accounts for their having been selected.

    Each coefficient is that of a linear, logistic, Poisson or Cox regression on the tested features
    and the selector's `keep`, on the scale that a pipeline's last step sees. Each level of a
    categorical feature is compared with the first.

    Parameters
    ----------
    selector : estimator, pipeline or function (X, y) -> mask
        "full" uses only its `keep` and the steps before the selection, and also takes None.
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
    y : numbers, two classes, or columns (time, event)
    method : {"multi_split", "split", "selective", "full"}, default="multi_split"
        "split" selects on some rows and tests on the others, and "multi_split" combines many such
        splits. They test the strongest selected features: at most half as many as there are test
        subjects, or a quarter of the events or of the rarer class. "selective" uses all rows for
        both, and is for a lasso at a fixed alpha or `max_size` forward steps. "full" tests every
        feature in one model.
    level : float, default=0.95
        The confidence of each interval.
    adjust : {"holm", "bh", "bonferroni"}, default="holm"
    test_size : float, default=0.5
        The share of the subjects that a split tests on.
    groups : array of shape (n_samples,), optional
        Each row's subject. Splits keep subjects whole, and standard errors are cluster-robust.
    random_state : int, generator or None
    n_splits : int, default=50
    sigma : float, optional
        For "selective", the noise's standard deviation. By default it comes from the full model, or
        where that leaves under 5 degrees of freedom from a cross-validated lasso.
    family : {"auto", "gaussian", "binomial", "poisson", "cox"}, default="auto"
    n_jobs : int, optional
        joblib workers for the splits.
    progress : bool or "auto", default="auto"

    Returns
    -------
    DataFrame by tested feature, smallest p-value first
        coef, low, high, pvalue, adjusted_pvalue; for "multi_split" also frequency, the share of
        splits that tested it. `corrsel.plots.intervals` draws it.
    """
    check_choice("method", method, METHODS)
    check_choice("adjust", adjust, ADJUSTMENTS)
    alpha = 1 - check_number("level", level, 0, 1 - 1e-12, exclude_low=True)
    check_number("test_size", test_size, 0.01, 0.99)
    check_count("n_splits", n_splits, 1, 10_000)
    if sigma is not None:
        check_number("sigma", sigma, 0, exclude_low=True)
        if method != "selective":
            raise ValueError("sigma applies only to method='selective'; the others estimate it.")
    if selector is not None or method != "full":
        OutsideSelector(selector, None)
    study, seed = read_study(X, y, groups, family, [selector]), draw_seed(random_state)
    if study.outcome.family == "multinomial":
        raise ValueError(
            f"infer needs two classes, but y has {first_few(np.asarray(study.outcome.classes))}. "
            "Compare two of them, or one with the rest."
        )
    if method == "multi_split":
        tasks = [
            delayed(_test_split)(selector, study, test_size, (seed, k), True)
            for k in range(n_splits)
        ]
        table = combine_splits(run_all(tasks, n_jobs, progress, "infer"), alpha, adjust)
        table = table.sort_values("frequency", ascending=False, kind="stable")
    else:
        if method == "selective":
            table = _test_selective(selector, study, seed, alpha, sigma)
        elif method == "split":
            table = _tabulate(*_test_split(selector, study, test_size, (seed, 0), False), alpha)
        else:
            table = _tabulate(*_test_full(selector, study, seed), alpha)
        table["adjusted_pvalue"] = adjusted(table["pvalue"].to_numpy(), adjust)
    return table.sort_values("pvalue", kind="stable").rename_axis("feature")


class _Everything(Selector, Estimator):
    def __init__(self, keep: Any = None) -> None:
        self.keep = keep

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._start_fit(X, self.keep)
        self._selected, self.scores_ = ~self._kept, np.zeros(len(self._kept))
        return self


def _tabulate(names: list[str], fit: Estimates, alpha: float) -> pd.DataFrame:
    margins = fit.margins(alpha)
    limits = {"low": fit.coef - margins, "high": fit.coef + margins}
    return pd.DataFrame({"coef": fit.coef, **limits, "pvalue": fit.pvalues()}, index=names)


def _on_all_rows(before: list[Any], last: Any, study: Study, seed: int) -> Stage:
    for step in (part for whole in before for part in parts_of(whole)):
        selects = hasattr(step, "get_support") and not isinstance(step, VarianceThreshold)
        if selects or (hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required):
            raise ValueError(
                f"The step {type(step).__name__} looks at y, so the same rows cannot test what it "
                "gives. Use method='multi_split'."
            )
    rows = np.arange(len(study.y))
    return fit_stages(make_pipeline(*before, last), study, (rows, rows[:1]), (seed,))[-1]


def _test_selective(
    selector: Any, study: Study, seed: int, alpha: float, sigma: float | None
) -> pd.DataFrame:
    *before, last = pipeline_steps(selector)
    exact, outcome = exact_selector(last), study.outcome
    if outcome.family != "gaussian" or outcome.has_repeats:
        reason = "groups has subjects with several" if outcome.has_repeats else "y is not numeric"
        raise ValueError(
            f"method='selective' assumes normal noise in independent rows, but {reason}. Use "
            "method='multi_split'."
        )
    return selective_table(_on_all_rows(before, exact, study, seed), outcome.values, alpha, sigma)


def _test_full(selector: Any, study: Study, seed: int) -> tuple[list[str], Estimates]:
    steps = pipeline_steps(selector)
    before = list(takewhile(_only_transforms, steps))
    keep = getattr(steps[len(before)], "keep", None) if len(before) < len(steps) else None
    stage = _on_all_rows(before, _Everything(keep), study, seed)
    features, outcome = read_features(stage.train), study.outcome
    n_columns, most = stage.step._encoding.n_features, _most_columns(outcome)
    columns = _ranked_columns(features, stage.kept, np.zeros(n_columns))
    if len(columns) > most:
        raise ValueError(
            f"method='full' fits all {len(columns)} columns at once, but the rows, subjects and "
            f"events here support at most {most}. Use method='multi_split'."
        )
    features, names = features.densified("infer"), _column_names(features, stage.names)
    tested, fit = _test_columns(features, columns, stage.kept, outcome, len(columns))
    untested = np.setdiff1d(columns[~stage.kept[features.encoding.feature_of[columns]]], tested)
    if len(untested) and (varies := np.ptp(features.columns(untested), axis=0) > 0).any():
        warnings.warn(
            f"Columns {first_few(names[untested[varies]])} are collinear with earlier ones, whose "
            "coefficients include their effects, so they are not tested.",
            UserWarning,
            stacklevel=3,
        )
    return names[tested].tolist(), fit


def _only_transforms(step: Any) -> bool:
    return (
        hasattr(step, "transform")
        and not hasattr(step, "get_support")
        and not hasattr(step, "predict")
    )


def _test_split(
    selector: Any, study: Study, test_size: float, key: tuple[int, int], is_one_of_many: bool
) -> tuple[list[str], Estimates]:
    fold = _split(study, test_size, key)
    stages, outcome = fit_stages(selector, study, fold, key), study.outcome_of(fold[1])
    last = require_selection(stages)[-1]
    covariates = {name for stage in stages for name in stage.names[stage.kept]}
    is_covariate = (
        np.array([name in covariates for name in last.names]) if covariates else last.kept
    )
    chosen = last.support | is_covariate
    names, kept = last.names[chosen], is_covariate[chosen]
    if kept.all():
        return [], Estimates(*np.empty((3, 0)))
    if is_one_of_many and len(stages) > 1:
        _require_traceable(names, study)
    features = read_features(_stacked(*columns_of(last, chosen))).densified("infer")
    n_train = len(fold[0])
    strengths = _strengths(last, chosen, features, study.outcome_of(fold[0]))
    columns = _ranked_columns(features, kept, strengths)
    held_out = Features(features.values[n_train:], features.encoding, None)
    n_fixed = int(kept[features.encoding.feature_of[columns]].sum())
    tested, fit = _test_columns(held_out, columns, kept, outcome, _room(outcome, n_fixed))
    return _column_names(features, names)[tested].tolist(), fit


def _split(study: Study, test_size: float, key: tuple[int, int]) -> Fold:
    """Deals the subjects into many small folds, and takes evenly spaced ones to test on."""
    outcome, rng = study.outcome, np.random.default_rng(key)
    n_subjects = _n_subjects(outcome)
    if min(test_size, 1 - test_size) * n_subjects < 3:
        raise ValueError(
            f"A split needs at least 3 rows or subjects on each side, but test_size={test_size} "
            f"divides {n_subjects}."
        )
    parts = [test for _, test in make_folds(100, study.outline, outcome, rng)]
    is_test = np.diff(np.floor(np.arange(len(parts) + 1) * test_size + rng.random())) > 0
    test = np.sort(np.concatenate([parts[k] for k in np.flatnonzero(is_test)]))
    return np.setdiff1d(np.arange(len(study.y)), test), test


def _n_subjects(outcome: Outcome) -> int:
    return len(outcome.values) if outcome.subjects is None else int(outcome.subjects.max()) + 1


def _n_events(outcome: Outcome) -> float:
    """Events, or rows of the rarer class; without limit for a numeric y."""
    if outcome.family == "binomial":
        return min(outcome.values.sum(), (1 - outcome.values).sum())
    return outcome.events.sum() if outcome.family == "cox" else np.inf


def _most_columns(outcome: Outcome) -> int:
    most = min(len(outcome.values) - 2, _n_events(outcome) - 1)
    return int(most if _n_subjects(outcome) > 2 else 0)


def _room(outcome: Outcome, n_fixed: int) -> int:
    """How many columns a split's test rows can carry, the covariates' included."""
    spare = _most_columns(outcome) - n_fixed
    if spare < 1:
        raise ValueError(
            f"The test rows of a split have too few rows, subjects or events for a model of "
            f"{n_fixed} covariate columns and one feature. Raise test_size, or keep fewer."
        )
    advised = min(
        _n_subjects(outcome) // 2,
        (spare + 2) // 2,
        _n_events(outcome) / _EVENTS_PER_COLUMN - n_fixed,
    )
    return n_fixed + max(int(advised), 1)


def _require_traceable(names: Any, study: Study) -> None:
    position = {name: j for j, name in enumerate(study.names)}
    if new := [name for name in names if source_of(name, position) is None]:
        raise ValueError(
            f"The pipeline makes new columns, such as {first_few(new, 2)}, whose meaning may "
            "change from split to split. Use method='split', or make those columns beforehand."
        )


def _stacked(train: Any, test: Any) -> Any:
    if isinstance(train, pd.DataFrame):
        return pd.concat([train, test])
    return sparse.vstack([train, test]) if sparse.issparse(train) else np.vstack([train, test])


def _strengths(stage: Stage, chosen: Mask, features: Features, trained_on: Outcome) -> Floats:
    """The selector's own evidence for the chosen features, or else their correlation with y."""
    scores = getattr(stage.step, "scores_", None)
    if isinstance(scores, np.ndarray) and scores.shape == chosen.shape:
        return np.nan_to_num(scores[chosen])
    y = trained_on.values
    if trained_on.family == "cox":
        # Log-rank scores: each row's event, less the hazard up to its time.
        order, events = np.argsort(y), trained_on.events
        y = events - np.cumsum(events[order] / np.arange(len(y), 0, -1))[np.argsort(order)]
    units, _, lengths = unit_columns(features.columns(slice(None))[: len(y)])
    coef = getattr(stage.step, "coef_", None)
    if isinstance(coef, np.ndarray) and coef.size == len(chosen) and not features.encoding.levels:
        return np.abs(coef.ravel()[chosen]) * lengths
    return features.encoding.by_feature(np.abs(y @ units))


def _ranked_columns(features: Features, kept: Mask, strengths: Floats) -> Ints:
    """Covariates first, then the strongest; without each categorical feature's reference."""
    encoding = features.encoding
    feature_of = encoding.feature_of
    is_used = np.ones(len(feature_of), dtype=bool)
    for feature, levels in encoding.levels.items():
        if len(levels) != 2:
            own = np.flatnonzero(feature_of == feature)
            is_used[own] = features.columns(own).any(axis=0)
            is_used[own[is_used[own].argmax()]] = False
    order = np.lexsort((-strengths[feature_of], ~kept[feature_of]))
    return order[is_used[order]]


def _column_names(features: Features, names: Any) -> Any:
    return features.encoding.column_names if features.encoding.levels else names


def _test_columns(
    features: Features, columns: Ints, kept: Mask, outcome: Outcome, most: int
) -> tuple[Ints, Estimates]:
    """Fit the first `most` independent columns, and test those that are not covariates."""
    units, _, lengths = unit_columns(features.columns(columns))
    taken, basis, inverse = independent_columns(units, most)
    owners = features.encoding.feature_of[columns]
    # With one of its levels left out, a feature's others would change their reference.
    left_out = np.delete(owners, taken)[np.delete(lengths, taken) > 0]
    tested = ~kept[owners[taken]] & ~np.isin(owners[taken], left_out)
    if not tested.any():
        return columns[:0], Estimates(*np.empty((3, 0)))
    contrasts = (inverse / lengths[taken, None])[tested]
    return columns[taken[tested]], estimate(basis, contrasts, outcome)
