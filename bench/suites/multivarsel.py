"""MultiVarSel's speed, growth and memory, with 1,000 refits."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

import corrsel as cs
import workloads
from harness import Absent, Row, best_time, has_shared_data, lars_yardstick, measure_alone, show

COPALS = "Y = pd.read_csv(workloads.DATA / 'copals.csv.gz'); X = Y.pop('group')"


def yardstick_rows() -> Iterator[Row]:
    yardstick = lars_yardstick()
    X, Y, _ = cs.simulate.dependent_responses(random_state=0)
    peaks = pd.read_csv(workloads.DATA / "copals.csv.gz")
    labels = peaks.pop("group")
    jobs = [
        ("standard simulation, AR(1)", cs.MultiVarSel("ar1"), (X, Y), 150, 16_000),
        (
            "200 copals peaks, ARMA",
            cs.MultiVarSel("arma", scale_responses=True),
            (labels, peaks.iloc[:, :200]),
            75,
            2_300,
        ),
    ]
    for name, model, data, most, in_r in jobs:
        seconds = best_time(partial(model.set_params(random_state=0, progress=False).fit, *data))[0]
        detail = f"{show(seconds)}; {in_r * yardstick / seconds:.0f} times R by that yardstick"
        yield Row(name, seconds / yardstick, "lars_path yardsticks", detail, at_most=most)


def rows() -> Iterator[Row | Absent]:
    if has_shared_data():
        yield from yardstick_rows()
        for whitening in ("none", "ar1", "arma", "toeplitz"):
            call = f"cs.MultiVarSel({whitening!r}, scale_responses=True, random_state=0).fit(X, Y)"
            seconds, peak, _ = measure_alone(f"import pandas as pd; {COPALS}", call)
            yield Row(f"1,019 copals peaks, {whitening}", peak, "MB", show(seconds), at_most=500)
    else:
        yield Absent("riboflavin and copals")
    for whitening in ("ar1", "arma"):
        call = f"cs.MultiVarSel({whitening!r}, n_resamples=200, random_state=0).fit(X, Y)"
        setup = "X, Y, _ = cs.simulate.dependent_responses("
        setup += "30, {0}, n_effects={0} // 20, random_state=0)"
        (small, _, _), (large, peak, _) = (
            measure_alone(setup.format(q), call) for q in (1_000, 10_000)
        )
        detail = f"{show(large)} against {show(small)}, with 200 refits"
        yield Row(
            f"q = 10,000 over 1,000, {whitening}", large / small, "x the time", detail, at_most=13
        )
        yield Row(f"q = 10,000, {whitening}", peak, "MB", at_most=500)
