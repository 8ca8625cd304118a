"""Nested cross-validation of several estimators on the same folds."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.parallel import delayed

from . import plots
from ._cox import CoxElasticNet
from ._folds import Fold, make_folds
from ._linear_models import LogisticElasticNet, PoissonElasticNet, Ridge
from ._options import check_count, draw_seed, first_few
from ._outcome import Outcome
from ._outside import OutsideSelector
from ._scoring import can_score, default_score, predictions, score_name
from ._stages import Stage, columns_of, fit_stages, trace_back
from ._study import Study, read_study, run_all
from ._types import Floats, Mask
from .metrics import stability

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BASELINE = "covariates only"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` found. Each table has a column for each estimator and baseline.

    Attributes
    ----------
    scores : DataFrame, by fold
        The score on the held-out rows; higher is better.
    sizes : DataFrame, by fold
        How many of X's features the model uses, apart from those in `keep`.
    penalties : DataFrame, by fold
        The estimator's alpha, or 1 / C; NaN if it has neither.
    frequencies : DataFrame, by feature
        The share of folds that selected each feature.
    stability : Series
        How well the folds' selections agree; see `corrsel.metrics.stability`.
    pooled : Series or None
        R² over all held-out predictions at once, which is steadier than that of small folds. None
        for other scores.
    scoring : str
        The score's name.
    folds : list of (train, test) positions
    baselines : list of str
        The columns that are models of the `keep` covariates alone.
    """

    scores: pd.DataFrame
    sizes: pd.DataFrame
    penalties: pd.DataFrame
    frequencies: pd.DataFrame
    stability: pd.Series
    pooled: pd.Series | None
    scoring: str
    folds: list[Fold]
    baselines: list[str] = field(default_factory=list)

    def summary(self) -> pd.DataFrame:
        """By estimator, best first: the mean score and its standard error over the folds, the
        mean size, the median penalty, and the stability."""
        columns = {
            "score": self.scores.mean(),
            "standard_error": self.scores.sem(),
            **({} if self.pooled is None else {"pooled": self.pooled}),
            "size": self.sizes.mean(),
            "penalty": self.penalties.median(),
            "stability": self.stability,
        }
        return pd.DataFrame(columns).sort_values("score", ascending=False, kind="stable")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each estimator's fold scores, with their mean and standard error."""
        return plots.evaluation(self, ax)

    def __repr__(self) -> str:
        return f"{self.scoring} over {len(self.folds)} folds\n{self.summary()}"


def evaluate(
    estimators: Any,
    X: Any,
    y: Any,
    cv: Any = 10,
    groups: Any = None,
    scoring: Any = None,
    random_state: Any = None,
    *,
    family: str = "auto",
    n_jobs: int | None = None,
    progress: bool | str = "auto",
) -> Evaluation:
    """Score estimators on rows that none of their steps has seen.

    Every step, from imputing to selecting and choosing a penalty, is repeated in each fold. A
    selector that cannot predict is followed by a ridge model of y's family. Where an estimator has
    `keep`, a model of those covariates alone is scored beside it.

    Parameters
    ----------
    estimators : dict of name -> estimator, or one estimator
        corrsel or scikit-learn estimators, pipelines, searches, or functions (X, y) -> mask.
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
    y : numbers, labels, or columns (time, event)
    cv : int, splitter or list of (train, test), default=10
        A number gives shuffled folds that spread classes and events and keep subjects whole. There
        are fewer if some would otherwise have too few rows, classes or events to be scored.
    groups : array of shape (n_samples,), optional
        Each row's subject. It reaches every step, and makes scikit-learn's inner folds grouped.
    scoring : str or callable, optional
        A scikit-learn scorer or its name. By default R², AUC or concordance.
    random_state : int, generator or None
        Shuffles the folds, and seeds the estimators that have no seed.
    family : {"auto", "gaussian", "binomial", "multinomial", "poisson", "cox"}, default="auto"
    n_jobs : int, optional
        joblib workers for the folds. With None they run in turn, each on the estimator's threads.
    progress : bool or "auto", default="auto"

    Returns
    -------
    Evaluation
    """
    named = _named(estimators)
    study = read_study(X, y, groups, family, named.values())
    scorer = _scorer(scoring)
    seed = draw_seed(random_state)
    folds = _outer_folds(cv, study, seed, scorer is None)
    tasks = [
        delayed(_run_fold)(estimator, study, fold, (seed, k), scorer)
        for estimator in named.values()
        for k, fold in enumerate(folds)
    ]
    done = iter(run_all(tasks, n_jobs, progress, "evaluate"))
    trials: dict[Any, list[_Trial]] = {}
    baselines: dict[bytes, tuple[Any, list[_Trial]]] = {}
    for name in named:
        own, alone = zip(*(next(done) for _ in folds), strict=True)
        trials[name] = list(own)
        if any(trial is not None for trial in alone):
            # Estimators that keep the same covariates share a baseline.
            covariates = np.any([trial.kept for trial in own], axis=0).tobytes()
            missing = _Trial(np.nan, None, own[0].kept & False, own[0].kept)
            baselines.setdefault(covariates, (name, [trial or missing for trial in alone]))
    for name, alone_trials in baselines.values():
        is_plain = len(baselines) == 1 and BASELINE not in named
        trials[BASELINE if is_plain else f"{BASELINE} ({name})"] = alone_trials
    label = getattr(scoring, "__name__", str(scoring)) if scorer else score_name(study.outcome)
    return _tabulate(trials, list(trials)[len(named) :], study, folds, label)


@dataclass(frozen=True)
class _Trial:
    """One model in one fold."""

    score: float
    predicted: Floats | None
    selected: Mask
    kept: Mask
    penalty: float = np.nan


def _named(estimators: Any) -> dict[Any, Any]:
    if not isinstance(estimators, Mapping):
        estimators = {getattr(estimators, "__name__", type(estimators).__name__): estimators}
    if not estimators:
        raise ValueError("estimators is empty; give a dict such as {'lasso': corrsel.Lasso()}.")
    for estimator in estimators.values():
        try:
            OutsideSelector(estimator, None)
        except TypeError:
            raise TypeError(
                "estimators must be a dict of names and estimators, such as "
                f"{{'lasso': corrsel.Lasso()}}; found {estimator!r:.80}."
            ) from None
    return dict(estimators)


def _scorer(scoring: Any) -> Any:
    if scoring is None or callable(scoring):
        return scoring
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        raise ValueError(
            "scoring must be None, a function (estimator, X, y) -> score, or one of "
            f"sklearn.metrics.get_scorer_names(); got {scoring!r}."
        )
    return get_scorer(scoring)


def _outer_folds(cv: Any, study: Study, seed: int, default_scoring: bool) -> list[Fold]:
    outcome = study.outcome
    if isinstance(cv, Integral) and default_scoring:
        cv = min(check_count("cv", cv, 2), max(_most_folds(outcome), 2))
    folds = make_folds(cv, study.outline, outcome, np.random.default_rng(seed))
    if not default_scoring:
        return folds
    lacking = [k for k, (_, test) in enumerate(folds) if not can_score(study.outcome_of(test))]
    need = "an event" if outcome.family == "cox" else "two different values of y"
    problem = f"{score_name(outcome)} needs {need} among a fold's test rows"
    if len(lacking) == len(folds):
        raise ValueError(
            f"{problem}, and no fold has that. Give cv as a smaller number, or a scoring that "
            "works on single rows, such as 'accuracy' or 'neg_mean_squared_error'."
        )
    if lacking:
        warnings.warn(
            f"{problem}. Folds {first_few(lacking)} lack that, so their scores are NaN and the "
            "summary leaves them out.",
            UserWarning,
            stacklevel=3,
        )
    return folds


def _most_folds(outcome: Outcome) -> int:
    """The most folds that can each have an event, two classes, or two values."""
    subjects = np.arange(len(outcome.values)) if outcome.subjects is None else outcome.subjects
    if outcome.family == "cox":
        return len(np.unique(subjects[outcome.events > 0]))
    by_value = pd.Series(subjects).groupby(outcome.values).nunique()
    if outcome.classes is not None:
        return int(by_value.nlargest(2).min())
    return int(by_value.sum() // 2)


def _run_fold(
    estimator: Any, study: Study, fold: Fold, key: tuple[int, ...], scorer: Any
) -> tuple[_Trial, _Trial | None]:
    """The estimator's trial, and that of its covariates if it has any."""
    held_out = study.outcome_of(fold[1])

    def scored(model: Any, test: Any) -> tuple[float, Floats | None]:
        if scorer is not None:
            return float(scorer(model, test, study.y[fold[1]])), None
        predicted = predictions(model, test, held_out)
        return default_score(predicted, held_out), predicted

    stages = fit_stages(estimator, study, fold, key)
    last = stages[-1]
    kept, baseline = np.zeros(len(study.names), dtype=bool), None
    for end, stage in enumerate(stages, 1):
        if stage.kept.any():
            kept = trace_back(stages[:end], stage.kept)
            alone = scored(*_ridge_on(stage, stage.kept, study, fold))
            baseline = _Trial(*alone, np.zeros_like(kept), kept)
            break
    if hasattr(last.step, "predict"):
        result = scored(last.step, last.test)
    elif hasattr(last.step, "get_support"):
        result = scored(*_ridge_on(last, last.support, study, fold))
    else:
        raise TypeError(
            f"{type(last.step).__name__} can neither predict nor select, so it cannot be scored. "
            "Follow it with a model in a pipeline."
        )
    selected = trace_back(stages, last.support) & ~kept
    return _Trial(*result, selected, kept, _penalty(stages)), baseline


def _ridge_on(stage: Stage, mask: Mask, study: Study, fold: Fold) -> tuple[Any, Any]:
    """A ridge model of some columns, with covariates unpenalised, and its test rows."""
    outcome = study.outcome_of(fold[0])
    if mask.any():
        (train, test), kept = columns_of(stage, mask), stage.kept[mask]
    else:
        (train, test), kept = (np.zeros((len(rows), 1)) for rows in fold), np.ones(1, dtype=bool)
    model = {
        "gaussian": Ridge(),
        "poisson": PoissonElasticNet(l1_ratio=0.0),
        "cox": CoxElasticNet(l1_ratio=0.0),
    }.get(outcome.family, LogisticElasticNet(l1_ratio=0.0))
    model.set_params(keep=kept, cv=5, alphas=20)
    if kept.all() or _most_inner_folds(outcome) < 3:
        # Nothing to tune, or too few subjects to tune on: about one row's worth of shrinkage.
        unit = outcome.values.std() if outcome.family == "gaussian" else 1
        model.set_params(alpha=unit / len(fold[0]))
    return model.fit(train, study.y[fold[0]], groups=outcome.subjects), test


def _most_inner_folds(outcome: Outcome) -> int:
    if outcome.classes is None:
        return _most_folds(outcome)
    subjects = np.arange(len(outcome.values)) if outcome.subjects is None else outcome.subjects
    return int(pd.Series(subjects).groupby(outcome.values).nunique().min())


def _penalty(stages: list[Stage]) -> float:
    """That of the first step that has one."""
    for stage in stages:
        for model in (stage.step, getattr(stage.step, "estimator_", None)):
            for name in ("alpha_", "C_", "alpha", "C") if stage.selects else ():
                value = np.ravel(getattr(model, name, ""))[0]
                if isinstance(value, Real):
                    return 1 / float(value) if name[0] == "C" else float(value)
    return np.nan


def _tabulate(
    trials: dict[Any, list[_Trial]],
    baselines: list[str],
    study: Study,
    folds: list[Fold],
    label: str,
) -> Evaluation:
    names = pd.Index(list(trials), name="estimator", tupleize_cols=False)

    def table(read: Any) -> pd.DataFrame:
        rows = [map(read, row) for row in zip(*trials.values(), strict=True)]
        return pd.DataFrame(map(list, rows), columns=names).rename_axis("fold")

    frequencies, agreement, pooled = [], [], []
    all_held_out = study.outcome_of(np.concatenate([test for _, test in folds]))
    for own in trials.values():
        masks = np.array([trial.selected for trial in own])
        ranked = ~np.any([trial.kept for trial in own], axis=0)
        frequencies.append(masks.mean(axis=0))
        # Agreeing on nothing is not a stable selection.
        agreement.append(stability(masks[:, ranked]) if len(own) > 1 and masks.any() else np.nan)
        predicted = [trial.predicted for trial in own if trial.predicted is not None]
        is_whole = label == "R²" and len(predicted) == len(own)
        pooled.append(
            default_score(np.concatenate(predicted), all_held_out) if is_whole else np.nan
        )
    return Evaluation(
        scores=table(lambda trial: trial.score),
        sizes=table(lambda trial: int(trial.selected.sum())),
        penalties=table(lambda trial: trial.penalty),
        frequencies=pd.DataFrame(
            np.transpose(frequencies), index=pd.Index(study.names, name="feature"), columns=names
        ),
        stability=pd.Series(agreement, index=names),
        pooled=pd.Series(pooled, index=names) if label == "R²" else None,
        scoring=label,
        folds=folds,
        baselines=baselines,
    )
