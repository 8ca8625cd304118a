"""SelectBoost's speed and memory. R's package takes 65 `lars_path` yardsticks per resample."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import corrsel as cs
import workloads
from harness import Absent, Row, best_time, has_shared_data, lars_yardstick, measure_alone, show

R_YARDSTICKS = 65


def boost(n_jobs: int = 1) -> cs.SelectBoost:
    return cs.SelectBoost(random_state=0, n_jobs=n_jobs, progress=False)


def riboflavin_rows() -> Iterator[Row]:
    X, y = workloads.riboflavin()
    one, two = boost(1), boost(2)
    serial, threaded = best_time(partial(one.fit, X, y), partial(two.fit, X, y), least=3)
    assert np.array_equal(one.frequencies_, two.frequencies_)
    each, yardstick = serial / ((len(one.c0_) - 1) * one.n_resamples), lars_yardstick()
    detail = f"{show(each)} per resample, {show(serial)} in all; lars_path {show(yardstick)}"
    yield Row("riboflavin, resamples per lars_path", yardstick / each, "", detail, at_least=10)
    yield Row(
        "riboflavin, against R by that yardstick",
        R_YARDSTICKS * yardstick / each,
        "x",
        at_least=650,
    )
    detail = f"{show(threaded)}, with identical output"
    yield Row("riboflavin, two threads against one", serial / threaded, "x", detail, at_least=1.7)


def rows() -> Iterator[Row | Absent]:
    yield from riboflavin_rows() if has_shared_data() else [Absent("riboflavin")]
    numeric, classes = best_time(
        partial(boost().fit, *workloads.regression(100, 4_000)),
        partial(boost().fit, *workloads.classification(100, 4_000)),
    )
    detail = f"{show(classes)} against {show(numeric)}"
    yield Row(
        "100 x 4,000, two classes over numeric y",
        classes / numeric,
        "x the time",
        detail,
        at_most=4,
    )

    # The full product would take 10 GB, so a band of it is timed.
    X = workloads.regression(200, 50_000)[0].astype(np.float32)
    band, out = X[:, :1_000].T.copy(), np.empty((1_000, 50_000), dtype=np.float32)
    product = 50 * best_time(partial(np.matmul, band, X, out=out))[0]
    setup = "X, y = workloads.regression(200, 50_000)"
    seconds, peak, _ = measure_alone(setup, "cs.SelectBoost(random_state=0).fit(X, y)")
    detail = f"{show(seconds)} against {show(product)}"
    yield Row(
        "200 x 50,000, over float32 X.T @ X", seconds / product, "x the time", detail, at_most=8
    )
    yield Row("200 x 50,000, peak memory", peak, "MB", "the whole process", at_most=1000)
