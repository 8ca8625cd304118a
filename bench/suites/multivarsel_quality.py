"""What MultiVarSel finds in ten draws of its standard simulation, at a threshold of 0.95."""

from collections.abc import Iterator

import numpy as np

import corrsel as cs
from harness import Row


def fits(
    whitening: str, n_effects: int = 50, n_resamples: int = 1000
) -> list[tuple[cs.MultiVarSel, np.ndarray]]:
    draws = (
        cs.simulate.dependent_responses(n_effects=n_effects, random_state=s) for s in range(10)
    )
    model = {"n_resamples": n_resamples, "random_state": 0, "progress": False}
    return [(cs.MultiVarSel(whitening, **model).fit(X, Y), B != 0) for X, Y, B in draws]


def rates(name: str, results: list, is_target: bool = False) -> Iterator[Row]:
    true = np.mean([fit.support_[truth].mean() for fit, truth in results])
    false = np.mean([fit.support_[~truth].mean() for fit, truth in results])
    yield Row(f"{name}, true positive rate", true, "", at_least=0.99 if is_target else None)
    yield Row(f"{name}, false positive rate", false, "", at_most=0.001 if is_target else None)


def rows() -> Iterator[Row]:
    automatic = fits("auto")
    yield from rates("auto", automatic, is_target=True)
    yield Row(
        "auto picks AR(1)",
        np.mean([f.whitening_ == "ar1" for f, _ in automatic]),
        "of draws",
        at_least=0.9,
    )
    for whitening in ("none", "arma", "toeplitz"):
        yield from rates(f"{whitening}, 100 refits", fits(whitening, n_resamples=100))
    counts = [fit.support_.sum() for fit, _ in fits("auto", n_effects=0)]
    yield Row(
        "no effects, median selected", np.median(counts), "", f"at most {max(counts)}", at_most=0
    )
