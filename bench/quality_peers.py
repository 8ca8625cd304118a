"""Runs millipede, susieR, ipss and abess on the quality benchmark's draws.

CORRSEL_PEERS_PYTHON names a Python that has the three Python peers. They take seconds for each
draw, so their answers are kept in the folder CORRSEL_BENCH_CACHE, if that is set.
"""

import hashlib
import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import run_python, run_r
from quality_designs import Draw

# Each defines `select(X, y)`, which returns scores and a mask.
_PYTHON_PEERS = {
    "millipede": """
        import pandas as pd, torch
        torch.set_num_threads(1)
        def select(X, y):
            kind = "Bernoulli" if len(set(y)) == 2 else "Normal"
            table = pd.DataFrame(np.c_[X, y]).rename(columns=str)
            model = getattr(millipede, f"{kind}LikelihoodVariableSelector")(
                table, table.columns[-1], S=5
            )
            model.run(T=2000, T_burnin=1000, verbosity=None, seed=0)
            return model.pip.to_numpy(), model.pip.to_numpy() > 0.5
    """,
    "ipss": """
        def select(X, y):
            np.random.seed(0)
            scores = ipss.ipss(X, y, selector="l1")["efp_scores"]
            false_positives = np.array([scores[j] for j in range(X.shape[1])])
            return -false_positives, false_positives <= 1
    """,
    "abess": """
        def select(X, y):
            kind = abess.LogisticRegression if len(set(y)) == 2 else abess.LinearRegression
            sizes = np.abs(kind().fit(X, y).coef_)
            return sizes, sizes > 0
    """,
}
_PYTHON_LOOP = """
import contextlib, sys, time
for X, y in zip(Xs, ys):
    before = time.process_time()
    with contextlib.redirect_stdout(sys.stderr):
        scores, selected = select(X, y)
    print(time.process_time() - before, *scores, *(1 * selected), *np.zeros(len(scores)))
"""
_SUSIE = """
p <- ncol(Xs) / ncol(ys)
for (k in seq_len(ncol(ys))) {
  X <- Xs[, (k - 1) * p + 1:p]
  took <- system.time(fit <- suppressWarnings(susie(X, ys[, k], L = 20)))
  sets <- numeric(p)
  for (s in seq_along(fit$sets$cs)) sets[fit$sets$cs[[s]]] <- sets[fit$sets$cs[[s]]] + 2^(s - 1)
  cat(sprintf("%.17g", c(took[1] + took[2], fit$pip, fit$pip > 0.5, sets)), "\\n")
}
"""
PEERS = ("millipede", "susieR", "ipss", "abess")


@dataclass(frozen=True)
class Answer:
    """One method on one draw. `seconds` is processor time; `sets` are credible sets."""

    seconds: float
    scores: np.ndarray
    selected: np.ndarray
    sets: list[np.ndarray]


def run_peer(peer: str, draws: list[Draw]) -> list[Answer] | None:
    """The peer's answers, on standardised data; None if it is not installed."""
    Xs = np.array([(X - X.mean(axis=0)) / X.std(axis=0) for X, _, _ in draws])
    ys = np.array([y if len(set(y)) == 2 else (y - y.mean()) / y.std() for _, y, _ in draws])
    if peer == "susieR":
        numbers = run_r(["susieR"], _SUSIE, Xs=np.hstack(Xs), ys=ys.T)
    else:
        code = textwrap.dedent(_PYTHON_PEERS[peer]) + _PYTHON_LOOP
        numbers = run_python("CORRSEL_PEERS_PYTHON", peer, code, Xs=Xs, ys=ys)
    if numbers is None:
        return None
    return [_read_answer(row) for row in np.reshape(numbers, (len(draws), -1))]


def cached_peer(peer: str, draws: list[Draw]) -> list[Answer] | None:
    """The same, running only the draws that the cache lacks."""
    if not (folder := os.environ.get("CORRSEL_BENCH_CACHE")):
        return run_peer(peer, draws)
    code = _PYTHON_PEERS.get(peer, _SUSIE).encode()
    digests = (hashlib.sha256(code + X.tobytes() + y.tobytes()).hexdigest() for X, y, _ in draws)
    files = [Path(folder, f"{peer}-{digest[:16]}.npy") for digest in digests]
    if missing := [k for k, file in enumerate(files) if not file.exists()]:
        if (answers := run_peer(peer, [draws[k] for k in missing])) is None:
            return None
        Path(folder).mkdir(parents=True, exist_ok=True)
        for k, answer in zip(missing, answers, strict=True):
            np.save(files[k], _as_row(answer))
    return [_read_answer(np.load(file)) for file in files]


def _read_answer(row: np.ndarray) -> Answer:
    """Seconds, then by feature the scores, the mask, and one bit for each set that holds it."""
    scores, selected, bits = row[1:].reshape(3, -1)
    sets = [np.flatnonzero(bits.astype(int) >> k & 1) for k in range(int(bits.max()).bit_length())]
    return Answer(row[0], scores, selected > 0, sets)


def _as_row(answer: Answer) -> np.ndarray:
    bits = np.zeros(len(answer.scores))
    for k, members in enumerate(answer.sets):
        bits[members] += 2**k
    return np.r_[answer.seconds, answer.scores, answer.selected, bits]
