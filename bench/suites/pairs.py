"""pair_scores and DNetPRO: speed, memory, and accuracy beside K-best."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import corrsel as cs
import toy_study
import workloads
from harness import Absent, Row, best_time, has_shared_data, measure_alone, show

# The original program's time over the yardstick's, with two classes.
ORIGINAL = 580


def speed() -> Iterator[Row]:
    X, y = workloads.classification(200, 8000)
    quartiles = workloads.regression(200, 8000)[1].argsort().argsort() // 50
    single = X.astype(np.float32)
    yardstick, two, four, threaded, whole = best_time(
        lambda: single.T @ single,
        lambda: cs.pair_scores(X, y, n_jobs=1),
        lambda: cs.pair_scores(X, quartiles, n_jobs=1),
        lambda: cs.pair_scores(X, y, n_jobs=2),
        lambda: cs.DNetPRO(n_jobs=1).fit(X, y),
        budget=8,
    )
    detail = f"{show(two)}; float32 X.T @ X {show(yardstick)}"
    yield Row("pair_scores, 200 x 8,000", two / yardstick, "yardsticks", detail, at_most=3)
    detail = f"the original takes {ORIGINAL} yardsticks"
    yield Row("implied gain on the original", ORIGINAL * yardstick / two, "x", detail, at_least=400)
    yield Row("four classes over two", four / two, "x", show(four), at_most=4)
    assert cs.pair_scores(X, y, n_jobs=1).equals(cs.pair_scores(X, y, n_jobs=2))
    detail = f"{show(threaded)}, identical output"
    yield Row("gain from two threads", two / threaded, "x", detail, at_least=1.8)
    yield Row("DNetPRO.fit, 200 x 8,000", 1e3 * whole, "ms")


def other_inputs() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    X, y = workloads.classification(200, 8000, seed=1)
    mislabelled = X + 8 * (y ^ (np.arange(200) == 0))[:, None] * (np.arange(8000) % 10 == 0)
    inputs = {
        "2,000 x 8,000": workloads.classification(2000, 8000),
        "genotypes, 200 x 8,000": (rng.binomial(2, rng.uniform(0, 0.5, 8000), X.shape) * 1.0, y),
        "6 million pairs tied at the top, 200 x 8,000": (mislabelled, y),
    }
    for name, (X, y) in inputs.items():
        seconds = best_time(lambda X=X, y=y: cs.pair_scores(X, y))[0]
        each = 2e9 * seconds / (X.size * (X.shape[1] - 1))
        yield Row(f"pair_scores, {name}", each, "ns per pair and sample", show(seconds))
    seconds, peak, before = measure_alone(
        "X, y = workloads.classification(200, 60_000)", "cs.pair_scores(X, y)"
    )
    detail = f"{show(seconds)}; {before:.0f} MB before the call"
    yield Row("peak memory, 200 x 60,000", peak, "MB", detail, at_most=1000)


def accuracy() -> Iterator[Row | Absent]:
    found = np.zeros((100, 2), dtype=bool)
    for seed, outcome in enumerate(found):
        X, y, pairs = cs.simulate.informative_pairs(200, 5000, random_state=seed)
        for k, model in enumerate([cs.DNetPRO(), cs.DNetPRO(tie_margin=0)]):
            outcome[k] = np.array_equal(model.fit(X, y).get_support(indices=True), pairs[0])
    detail = "{} of 100 seeds; {} with tie_margin=0".format(*found.sum(axis=0))
    name = "planted pair is the top signature, 200 x 5,000"
    yield Row(name, found[:20, 0].sum(), "of 20", detail, at_least=18)
    if not has_shared_data():
        yield Absent("Khan")
        return
    khan = pd.read_csv(workloads.DATA / "khan.csv.gz")
    X, y = khan.drop(columns=["split", "y"]).to_numpy(), khan["y"].to_numpy()
    train = (khan["split"] == "train").to_numpy()
    for options in ({}, {"remove_pendants": True}):
        result = toy_study.compare(cs.DNetPRO(**options), X[train], X[~train], y[train], y[~train])
        name = f"Khan, test accuracy{', pendants removed' * bool(options)}"
        detail = f"K-best {result['K-best']:.2f}; {result['size']} genes, {(~train).sum()} rows"
        yield Row(name, result["DNetPRO"], "", detail)


def toy() -> Iterator[Row]:
    for design in toy_study.DESIGNS:
        for (n, p), runs in toy_study.study(design).groupby(["n", "p"]):
            detail = f"K-best {runs['K-best'].mean():.3f}; median size {runs['size'].median():g}"
            yield Row(f"test accuracy, {design}, {n} x {p:,}", runs["DNetPRO"].mean(), "", detail)


def rows() -> Iterator[Row | Absent]:
    for part in (speed, other_inputs, accuracy, toy):
        yield from part()
