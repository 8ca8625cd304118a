"""What the path benchmarks share: glmnet's time, the optimality check, and inputs."""

import numpy as np
from scipy import sparse

import corrsel as cs
import workloads
from harness import time_r


def glmnet_time(
    X: np.ndarray | sparse.csc_array,
    y: np.ndarray,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    cv: bool = False,
) -> float | None:
    """At glmnet's defaults, which end a path early once the fit stops improving."""
    arrays, code = {"X": X, "y": y}, ""
    if sparse.issparse(X):
        arrays = {"i": X.indices, "p": X.indptr, "x": X.data, "y": y}
        code = f"X <- Matrix::sparseMatrix(i, p = p, x = x, index1 = FALSE, dims = c{X.shape})\n"
    if family == "cox":
        code += "y <- survival::Surv(y[, 1], y[, 2])\n"
    call = f"{'cv.' * cv}glmnet(X, y, family='{family}', alpha={l1_ratio}, lambda.min.ratio=0.01)"
    return time_r(["glmnet"], code, call, **arrays)


def worst_violation(path: cs.Path, X: np.ndarray | sparse.csc_array, y: np.ndarray) -> float:
    """Of a Gaussian lasso path's optimality conditions, as a share of alpha."""
    residuals, coefs = y[:, None] - path.predict(X), path.coefs.toarray()
    pull = (X.T @ (residuals - residuals.mean(axis=0))).T / (
        len(y) * path.scales * path.alphas[:, None]
    )
    return np.where(coefs != 0, np.abs(pull - np.sign(coefs)), np.abs(pull) - 1).max()


def outcome(family: str, y: np.ndarray) -> np.ndarray:
    """A response of any family, driven by a numeric one."""
    rng, latent = np.random.default_rng(1), (y - y.mean()) / y.std()
    if family in ("binomial", "multinomial"):
        return latent.argsort().argsort() * (2 if family == "binomial" else 4) // len(y)
    if family == "poisson":
        return rng.poisson(np.exp(1 + 0.7 * latent))
    if family == "cox":
        times, ends = (
            rng.exponential(size=len(y)) * np.exp(-latent),
            3 * rng.exponential(size=len(y)),
        )
        return np.c_[np.minimum(times, ends), times <= ends]
    return y


def sparse_regression(n: int, p: int, density: float) -> tuple[sparse.csc_array, np.ndarray]:
    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (n, p), density=density, format="csc", rng=rng, data_sampler=rng.standard_normal
    )
    return X, workloads.plant(rng, X[:, :20].toarray(), 20)[0]
