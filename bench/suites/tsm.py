"""TSM and lpocv_auc: speed, memory, and honesty on noise."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import corrsel as cs
import workloads
from harness import Absent, Row, best_time, has_shared_data, measure_alone, show

# The R package's time for the default table over the yardstick's.
ORIGINAL = 25_000


def unpenalised_fit(X: np.ndarray, y: np.ndarray) -> LogisticRegression:
    return LogisticRegression(C=np.inf, solver="newton-cholesky").fit(X, y)


def demo() -> Iterator[Row | Absent]:
    if not has_shared_data():
        yield Absent("TSM's demo file")
        return
    table = pd.read_csv(workloads.DATA / "tsm_demo.csv")
    X, y = table.drop(columns="y"), table["y"].to_numpy()
    four = X[["F1", "F7", "F8", "F14"]].to_numpy()
    yardstick, plain, nested, single = best_time(
        lambda: unpenalised_fit(four, y),
        lambda: cs.TSM(cv=None).fit(X, y),
        lambda: cs.TSM().fit(X, y),
        lambda: cs.lpocv_auc(four, y),
        budget=3,
    )
    detail = f"{show(plain)}; one scikit-learn fit {show(yardstick)}"
    yield Row("TSM's table on the demo file", plain / yardstick, "yardsticks", detail, at_most=50)
    detail = f"R takes {ORIGINAL:,} yardsticks"
    yield Row("implied gain on R", ORIGINAL * yardstick / plain, "x", detail, at_least=500)
    detail = f"{show(nested)}; 25 folds"
    yield Row("with the nested AUC", nested / yardstick, "yardsticks", detail, at_most=500)
    detail = f"{show(single)} for {y.sum() * (1 - y).sum():,} pairs"
    yield Row("lpocv_auc on four of its columns", single / yardstick, "yardsticks", detail)


def scaling() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for name, n, p, noise in [
        ("1,200 x 4", 1200, 4, 1),
        ("12,000 x 4", 12_000, 4, 1),
        ("120 x 20", 120, 20, 1),
        ("120 x 4, separable", 120, 4, 0),
    ]:
        X = rng.normal(size=(n, p))
        y = X[:, 0] + noise * rng.logistic(size=n) > 0
        seconds = best_time(lambda X=X, y=y: cs.lpocv_auc(X, y), budget=0.3)[0]
        each = 1e9 * seconds / (y.sum() * (~y).sum())
        yield Row(f"lpocv_auc, {name}", each, "ns per pair", show(seconds))
    for p, options in [(2000, ""), (2000, "keep=[0, 1]"), (20_000, ""), (60_000, "")]:
        seconds, peak, before = measure_alone(
            f"X, y = workloads.classification(200, {p})", f"cs.TSM({options}).fit(X, y)"
        )
        detail = f"peak {peak:.0f} MB; {before:.0f} MB before the call"
        yield Row(f"TSM({options}), 200 x {p:,}", seconds, "s", detail)


def noise() -> Iterator[Row]:
    fits = [
        cs.TSM().fit(np.random.default_rng(seed).normal(size=(60, 2000)), np.arange(60) % 2)
        for seed in range(50)
    ]
    nested = [fit.nested_auc_ for fit in fits]
    fixed = np.mean([fit.results_["lpocv_auc"][0] for fit in fits])
    detail = f"50 seeds, s.d. {np.std(nested):.2f}; the leave-pair-out AUC averages {fixed:.2f}"
    name = "nested AUC on noise, 60 x 2,000"
    yield Row(name, np.mean(nested), "", detail, at_least=0.45, at_most=0.55)


def rows() -> Iterator[Row | Absent]:
    for part in (demo, scaling, noise):
        yield from part()
