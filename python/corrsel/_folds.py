"""Cross-validation folds that keep subjects whole and spread classes and events evenly."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ._features import Features
from ._options import check_count, draw_seed, first_few
from ._outcome import Outcome
from ._types import Ints

Fold = tuple[Ints, Ints]


def make_folds(cv: Any, features: Features, outcome: Outcome, random_state: Any) -> list[Fold]:
    """(train, test) rows from a number of folds, a scikit-learn splitter, or a list of splits."""
    kinds = row_kinds(outcome)
    if isinstance(cv, Integral):
        folds = _deal(check_count("cv", cv, 2), outcome, kinds, draw_seed(random_state))
    else:
        folds = _from_splitter(cv, features, outcome, kinds)
    used = outcome.weights > 0
    folds = [(train, test) for train, test in folds if used[test].any()]
    if not folds:
        raise ValueError("cv gave no split with a test row of positive weight.")
    for number, (train, test) in enumerate(folds):
        _check_fold(number, train[used[train]], test[used[test]], outcome)
    return folds


def row_kinds(outcome: Outcome) -> Ints:
    """What to spread evenly: classes, events, or nothing."""
    if outcome.classes is not None:
        return outcome.values.astype(np.intp)
    if outcome.family == "cox":
        return outcome.events.astype(np.intp)
    return np.zeros(len(outcome.values), dtype=np.intp)


def subject_kinds(subjects: Ints, kinds: Ints) -> Ints:
    """For each subject, the rank in rarity of the rarest kind among its rows."""
    # Ties go by first appearance, so that splits do not depend on how the labels are spelled.
    codes = pd.factorize(kinds)[0]
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    subject_kind = np.full(subjects.max() + 1, rarity.max())
    np.minimum.at(subject_kind, subjects, rarity)
    return subject_kind


def _deal(n_folds: int, outcome: Outcome, kinds: Ints, seed: int) -> list[Fold]:
    # scikit-learn's splitters refuse or warn when a class is smaller than the number of folds.
    # Dealing shuffled subjects like cards, one kind after another, is sound at any size.
    rows = np.flatnonzero(outcome.weights > 0)
    subjects = (
        np.arange(len(rows))
        if outcome.subjects is None
        else pd.factorize(outcome.subjects[rows])[0]
    )
    n_subjects = subjects.max() + 1
    if n_subjects < (3 if outcome.subjects is None else 2):
        raise ValueError(
            f"Cross-validation needs at least 3 rows, and 2 subjects if there are groups; got "
            f"{n_subjects}. Give alpha as a number."
        )
    subject_kind = subject_kinds(subjects, kinds[rows])
    order = np.lexsort((np.random.default_rng(seed).permutation(n_subjects), subject_kind))
    n_folds = min(n_folds, n_subjects)
    fold_of = (np.argsort(order) % n_folds)[subjects]
    return [(rows[fold_of != k], rows[fold_of == k]) for k in range(n_folds)]


def _from_splitter(cv: Any, features: Features, outcome: Outcome, kinds: Ints) -> list[Fold]:
    if cv is None or isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(
            "cv must be a number of folds, a scikit-learn splitter or a list of (train, test) "
            f"rows; got {cv!r}."
        )
    splitter = check_cv(cv)
    y = outcome.values if outcome.family in ("gaussian", "poisson") else kinds
    splits = splitter.split(features.values, y, outcome.subjects)
    rows = np.arange(features.n_rows)
    try:
        return [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv must give positions among X's {len(rows)} rows: {error}") from error


def _check_fold(number: int, train: Ints, test: Ints, outcome: Outcome) -> None:
    if len(train) == 0:
        raise ValueError(f"Split {number} of cv has no training rows.")
    units = np.arange(len(outcome.values)) if outcome.subjects is None else outcome.subjects
    trained = np.zeros(len(outcome.values), dtype=bool)
    trained[units[train]] = True
    if (shared := trained[units[test]]).any():
        raise ValueError(
            f"Split {number} of cv tests on rows {first_few(test[shared])}, but trains on the same "
            "rows or on their subjects in groups. Give cv as a number, or as a splitter that keeps "
            "groups whole, such as GroupKFold or LeaveOneGroupOut."
        )
    if outcome.classes is not None:
        counts = np.bincount(outcome.values[train].astype(np.intp), minlength=len(outcome.classes))
        if not counts.all():
            raise ValueError(
                f"The training rows of split {number} lack class "
                f"{first_few(outcome.classes[counts == 0])}. Cross-validation needs each class in "
                "at least 2 rows (2 subjects, with groups) of different folds. Drop or merge the "
                "class, or choose alpha another way, such as alpha='aicc'."
            )
