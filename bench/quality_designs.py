"""The planted problems of the quality benchmark. Each has 1,000 features."""

import numpy as np

import workloads

Draw = tuple[np.ndarray, np.ndarray, np.ndarray]
P = 1000


def genotypes(rng: np.random.Generator, n: int, p: int, span: int = 25) -> np.ndarray:
    """Allele counts. Each stretch of `span` markers descends from eight founder haplotypes."""
    stretches = []
    for _ in range(p // span):
        founders = rng.random((8, span)) < rng.uniform(0.1, 0.5, span)
        # Both alleles occur among the founders, so that no marker is all but constant.
        founders[rng.integers(8, size=span), np.arange(span)] ^= founders.std(axis=0) == 0
        copies = founders[rng.integers(8, size=(2, n))] ^ (rng.random((2, n, span)) < 0.02)
        stretches.append(copies.sum(axis=0))
    return np.hstack(stretches).astype(float)


def factors(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """Eight hidden factors of falling strength, which make about half of each column's variance."""
    loadings = rng.normal(size=(8, p)) / np.arange(1, 9)[:, None] ** 0.75
    return rng.normal(size=(n, 8)) @ loadings + 1.2 * rng.normal(size=(n, p))


def _genotypes(rng: np.random.Generator) -> Draw:
    X = genotypes(rng, 200, P)
    return X, *workloads.plant(rng, X, 6, snr=1.5)


def _heavy_tails(rng: np.random.Generator) -> Draw:
    X = workloads.blocks(rng, 100, P)
    signal, truth = workloads.plant(rng, X, 6, snr=np.inf)
    return X, signal + signal.std() / 3 * rng.standard_t(2, len(X)), truth


def _two_classes(rng: np.random.Generator) -> Draw:
    X = workloads.chain(rng, 200, P, rho=0.8)
    signal, truth = workloads.plant(rng, X, 5, snr=np.inf)
    return X, 1.0 * (signal + rng.logistic(size=len(X)) > 0), truth


def _background(rng: np.random.Generator) -> Draw:
    X = factors(rng, 120, P)
    signal, truth = workloads.plant(rng, X, 5, snr=np.inf)
    tiny = X @ rng.normal(size=P)
    noise = 0.7 * tiny / tiny.std() + 0.4 * rng.normal(size=len(X))
    return X, signal + signal.std() * noise, truth


def _many(rng: np.random.Generator) -> Draw:
    X = workloads.blocks(rng, 200, P)
    return X, *workloads.plant(rng, X, 25, snr=8)


OWN = {
    "genotypes": _genotypes,
    "heavy tails": _heavy_tails,
    "two classes": _two_classes,
    "background": _background,
    "many": _many,
}
DESIGNS = ("genes", "blocks", "chain", *OWN)


def draw(design: str, seed: int) -> Draw:
    """X, y and the mask of the true features."""
    if design in OWN:
        return OWN[design](np.random.default_rng(seed))
    return workloads.planted(design, seed)
