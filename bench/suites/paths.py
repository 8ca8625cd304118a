"""100-alpha paths at corrsel's default tolerance, against each peer at its own."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import lasso_path

import corrsel as cs
import workloads
from harness import Absent, Row, best_time, has_shared_data, run_python, show
from path_peers import glmnet_time, worst_violation


def python_peers(X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> dict[str, Callable | None]:
    """These peers get standardised, column-major data for free; corrsel and glmnet do not."""
    Z, y = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), y - y.mean()
    peers: dict[str, Callable | None] = {"celer": None, "skglm": None}
    peers["scikit-learn"] = lambda: lasso_path(Z, y, alphas=alphas)
    if find_spec("celer"):
        peers["celer"] = partial(import_module("celer").celer_path, Z, y, "lasso", alphas=alphas)
    if find_spec("skglm"):
        model = import_module("skglm").Lasso(fit_intercept=False)
        model.path(Z[:10, :5].copy(order="F"), y[:10], alphas[:2])  # Compiles it.
        peers["skglm"] = partial(model.path, Z, y, alphas)
    return peers


def adelie_time(X: np.ndarray, y: np.ndarray, alphas: np.ndarray) -> float | None:
    code = """
        import time
        Z, best = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), np.inf
        for _ in range(3):
            before = time.perf_counter()
            # Without early_exit=False it stops once 90% of the deviance is explained.
            options = {"lmda_path": alphas, "early_exit": False, "progress_bar": False}
            adelie.grpnet(Z, adelie.glm.gaussian(y), **options)
            best = min(best, time.perf_counter() - before)
        print(best)
    """
    printed = run_python("CORRSEL_ADELIE_PYTHON", "adelie", code, X=X, y=y, alphas=alphas)
    return printed and printed[0]


def lasso_rows(name: str, X: np.ndarray, y: np.ndarray) -> Iterator[Row | Absent]:
    ours = partial(cs.enet_path, X, y, alpha_min_ratio=0.01)
    alphas = ours().alphas
    times = {"glmnet": glmnet_time(X, y), "adelie": adelie_time(X, y, alphas)}
    with warnings.catch_warnings(action="ignore"):
        for peer, call in python_peers(X, y, alphas).items():
            times[peer] = call and best_time(call, budget=0.5, least=1)[0]
    yield from (Absent(peer) for peer, seconds in times.items() if seconds is None)
    found = dict(sorted(((k, v) for k, v in times.items() if v), key=lambda item: item[1]))
    own = best_time(ours)[0]
    detail = ", ".join(
        f"{peer} {show(seconds)}" for peer, seconds in {"corrsel": own, **found}.items()
    )
    yield Row(f"lasso, {name}", min(found.values()) / own, "x the fastest peer", detail, at_least=2)
    yield Row(f"worst violation, {name}", worst_violation(ours(), X, y), "of alpha", at_most=1e-3)


def rows() -> Iterator[Row | Absent]:
    if has_shared_data():
        yield from lasso_rows("riboflavin", *workloads.riboflavin())
    else:
        yield Absent("riboflavin")
    for n, p in ((200, 20_000), (1_000, 5_000), (5_000, 200)):
        yield from lasso_rows(f"{n:,} x {p:,}", *workloads.regression(n, p))
