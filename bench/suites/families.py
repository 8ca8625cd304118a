"""The other losses, the elastic net, sparse input and cross-validation, against glmnet."""

from collections.abc import Callable, Iterator
from functools import partial

import corrsel as cs
import workloads
from harness import PATIENCE, Absent, Row, best_time, has_shared_data, measure_alone, show
from path_peers import glmnet_time, outcome, sparse_regression, worst_violation

PATHS = {
    "elastic net": ("gaussian", 0.5),
    "ridge": ("gaussian", 0.0),
    **{family: (family, 1.0) for family in ("binomial", "multinomial", "poisson", "cox")},
}


def versus(name: str, ours: Callable, theirs: float | None) -> Row | Absent:
    if theirs is None:
        return Absent("glmnet")
    own = best_time(ours, budget=0.5)[0]
    detail = f"{show(own)} against {'over ' * (theirs == PATIENCE)}{show(theirs)}"
    return Row(name, theirs / own, "x glmnet", detail, at_least=2)


def inputs() -> Iterator[tuple]:
    if has_shared_data():
        yield "riboflavin", *workloads.riboflavin()
    for n, p in ((200, 20_000), (1_000, 5_000), (5_000, 200)):
        yield f"{n:,} x {p:,}", *workloads.regression(n, p)


def rows() -> Iterator[Row | Absent]:
    for name, X, numeric in inputs():
        for label, (family, l1_ratio) in PATHS.items():
            y = outcome(family, numeric)
            ours = partial(
                cs.enet_path, X, y, family, l1_ratio, alpha_min_ratio=0.01 if l1_ratio else None
            )
            yield versus(f"{label}, {name}", ours, glmnet_time(X, y, family, l1_ratio))
        ours = partial(cs.Lasso(alpha_min_ratio=0.01).fit, X, numeric)
        yield versus(f"10-fold lasso, {name}", ours, glmnet_time(X, numeric, cv=True))
    X, y = sparse_regression(2_000, 50_000, 0.01)
    yield versus(
        "lasso, sparse 2,000 x 50,000 at 1%", partial(cs.enet_path, X, y), glmnet_time(X, y)
    )
    yield Row(
        "worst violation, sparse",
        worst_violation(cs.enet_path(X, y), X, y),
        "of alpha",
        at_most=1e-3,
    )
    setup = """
        X = np.random.default_rng(0).standard_normal((500, 200_000), dtype=np.float32)
        y = workloads.plant(np.random.default_rng(1), X[:, :20], 20)[0]
    """
    seconds, peak, before = measure_alone(setup, "cs.enet_path(X, y)")
    detail = f"{peak - before:.0f} MB beyond 400 MB of data, in {show(seconds)}"
    yield Row(
        "memory of a float32 path, 500 x 200,000",
        (peak - before) / 400,
        "x the data",
        detail,
        at_most=0.5,
    )
