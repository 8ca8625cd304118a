"""Subset search beside leaps and our own lasso, and nested cross-validation beside glmnet.

leaps needs many minutes for 50 features, so that row runs only with CORRSEL_BENCH_SLOW=1.
"""

import os
from collections.abc import Iterator

import numpy as np

import corrsel as cs
import workloads
from harness import Absent, Row, best_time, has_shared_data, measure_alone, run_r, show

LEAPS = """
    seconds <- best_time(function() fit <<- regsubsets(X, y, nvmax = ncol(X), really.big = TRUE))
    cat(format(c(seconds, summary(fit)$rss), digits = 17))
"""
NESTED_GLMNET = """
    set.seed(0)
    predicted <- matrix(0, length(y), 2)
    seconds <- best_time(function() for (k in unique(fold)) for (alpha in c(1, 0)) {
      fit <- cv.glmnet(X[fold != k, ], y[fold != k], alpha = alpha, nfolds = 10)
      predicted[fold == k, 2 - alpha] <<- predict(fit, X[fold == k, ], s = "lambda.min")
    })
    cat(seconds, 1 - colMeans((predicted - y)^2) / mean((y - mean(y))^2))
"""


def exhaustive(p: int, target: float | None, with_peer: bool = True) -> Iterator[Row | Absent]:
    X, y = workloads.regression(200, p)
    model, name = cs.BestSubset("exhaustive"), f"exhaustive, 200 x {p}, all sizes"
    (ours,) = best_time(lambda: model.fit(X, y))
    peer = run_r(["leaps"], LEAPS, X=X, y=y) if with_peer else None
    if peer is None:
        yield Row(name, 1e3 * ours, "ms")
        if target:
            yield Absent("leaps" if with_peer else f"leaps at p = {p} (set CORRSEL_BENCH_SLOW=1)")
        return
    error = np.abs(model.results_["rss"][1:] / peer[1:] - 1).max()
    detail = f"{show(ours)} against {show(peer[0])}; RSS differs by {error:.0e}"
    yield Row(name, peer[0] / ours, "x leaps", detail, at_least=target)


def forward(n: int, p: int, target: float | None) -> Row:
    X, y = workloads.regression(n, p)
    model = cs.BestSubset("forward", max_size=30)
    ours, lasso = best_time(lambda: model.fit(X, y), lambda: cs.enet_path(X, y))
    detail = f"{show(ours)} against {show(lasso)}"
    return Row(f"forward to 30, {n:,} x {p:,}", lasso / ours, "x our lasso path", detail, target)


def nested() -> Iterator[Row | Absent]:
    if not has_shared_data():
        yield Absent("riboflavin")
        return
    X, y = workloads.riboflavin()

    def run() -> cs.Evaluation:
        return cs.evaluate({"lasso": cs.Lasso(), "ridge": cs.Ridge()}, X, y, random_state=0)

    (ours,), result, fold = best_time(run), run(), np.zeros(len(y))
    for k, (_, test) in enumerate(result.folds):
        fold[test] = k
    name = "nested 10 x 10, lasso and ridge, riboflavin"
    peer = run_r(["glmnet"], NESTED_GLMNET, X=X, y=y, fold=fold)
    if peer is None:
        yield from (Row(name, ours, "s"), Absent("glmnet"))
        return
    detail = "{} against {}; pooled R² {:.2f} and {:.2f} against {:.2f} and {:.2f}"
    detail = detail.format(show(ours), show(peer[0]), *result.pooled, *peer[1:])
    yield Row(name, peer[0] / ours, "x cv.glmnet", detail, at_least=5)


def rows() -> Iterator[Row | Absent]:
    yield from exhaustive(30, None)
    yield from exhaustive(40, 5)
    yield from exhaustive(50, 20, with_peer=bool(os.environ.get("CORRSEL_BENCH_SLOW")))
    yield from exhaustive(60, None, with_peer=False)
    yield forward(200, 20_000, 1)
    yield forward(1000, 5000, None)
    X, y = workloads.regression(1000, 400)
    (seconds,) = best_time(lambda: cs.BestSubset("backward").fit(X, y))
    yield Row("backward, 1,000 x 400, all sizes", 1e3 * seconds, "ms")
    seconds, peak, before = measure_alone(
        "X, y = workloads.regression(200, 200_000)", "BestSubset('forward', max_size=30).fit(X, y)"
    )
    yield Row("forward to 30, 200 x 200,000: memory beside X", peak - before, "MB", show(seconds))
    yield from nested()
