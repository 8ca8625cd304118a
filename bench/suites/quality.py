"""How well each selector finds planted features, beside the peers on the same draws."""

import time
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score

import corrsel as cs
from harness import Absent, Row, has_shared_data
from quality_designs import DESIGNS, OWN, Draw, draw
from quality_peers import PEERS, Answer, cached_peer

N_DRAWS = 16
# Name, then the selector for a numeric y and that for two classes; None where there is none.
# MultiVarSel is not here, because it needs many ordered responses.
SELECTORS: list[tuple[str, Any, Any]] = [
    ("SpikeSlab", cs.SpikeSlab(), cs.SpikeSlab()),
    ("StabilitySelection", cs.StabilitySelection(), cs.StabilitySelection()),
    ("SelectBoost", cs.SelectBoost(), cs.SelectBoost()),
    ("Lasso, cv", cs.Lasso(), cs.LogisticElasticNet()),
    ("Lasso, ebic", cs.Lasso("ebic"), cs.LogisticElasticNet("ebic")),
    ("ElasticNet, cv", cs.ElasticNet(), cs.LogisticElasticNet(l1_ratio=0.5)),
    ("BestSubset", cs.BestSubset(), None),
    ("DNetPRO", None, cs.DNetPRO()),
    ("TSM", None, cs.TSM()),
]
MEASURES = ("average precision", "F1", "false discovery proportion", "time")


@cache
def draws(design: str) -> list[Draw]:
    return [draw(design, seed) for seed in range(N_DRAWS)]


def run_selector(selector: Any, X: np.ndarray, y: np.ndarray) -> Answer:
    selector = clone(selector)
    if "random_state" in selector.get_params():
        selector.set_params(random_state=0)
    before = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        selector.fit(X, y)
    seconds = time.process_time() - before
    sets = getattr(selector, "credible_sets_", [])
    return Answer(seconds, selector.scores_, selector.get_support(), sets)


@cache
def answers(method: str, design: str) -> list[Answer] | None:
    """None if the method is not installed, or does not take this design's y."""
    if method in PEERS:
        return cached_peer(method, draws(design))
    numeric, two_classes = next(entry[1:] for entry in SELECTORS if entry[0] == method)
    selector = two_classes if len(set(draws(design)[0][1])) == 2 else numeric
    if selector is None:
        return None
    return [run_selector(selector, X, y) for X, y, _ in draws(design)]


@cache
def measures(method: str, design: str) -> np.ndarray:
    """Draws x MEASURES, with the time in ms; NaN where there are no answers."""
    table = np.full((N_DRAWS, len(MEASURES)), np.nan)
    for k, answer in enumerate(answers(method, design) or []):
        truth = draws(design)[k][2]
        table[k] = (
            average_precision_score(truth, answer.scores),
            cs.metrics.selection_scores(truth, answer.selected)["f1"],
            (answer.selected & ~truth).sum() / max(answer.selected.sum(), 1),
            1e3 * answer.seconds,
        )
    return table


def rows() -> Iterator[Row | Absent]:
    designs = [design for design in DESIGNS if design != "genes" or has_shared_data()]
    if "genes" not in designs:
        yield Absent("riboflavin")
    peers = [peer for peer in PEERS if answers(peer, designs[0]) is not None]
    yield from (Absent(peer) for peer in PEERS if peer not in peers)
    if peers:
        yield from _ranking_rows(designs, peers)
    if "susieR" in peers:
        yield _capture_row(designs)
    for column, measure in enumerate(MEASURES):
        for method in [name for name, *_ in SELECTORS] + peers:
            means = np.array([measures(method, design)[:, column].mean() for design in designs])
            digits = 0 if measure == "time" else 2
            detail = ", ".join(
                f"{design} {mean:.{digits}f}"
                for design, mean in zip(designs, means, strict=True)
                if not np.isnan(mean)
            )
            yield Row(f"{measure}: {method}", np.nanmean(means), "ms" * (digits == 0), detail)


def _ranking_rows(designs: list[str], peers: list[str]) -> Iterator[Row]:
    precision = {
        method: np.array([measures(method, design)[:, 0] for design in designs])
        for method in ["SpikeSlab", *peers]
    }
    ours = precision.pop("SpikeSlab")
    for k, design in enumerate(designs):
        best = max(peers, key=lambda peer: precision[peer][k].mean())
        leads = ours[k] - precision[best][k]
        yield Row(
            f"SpikeSlab's lead in average precision, {design}",
            round(leads.mean(), 3),
            "",
            f"{ours[k].mean():.3f} against {best}'s {precision[best][k].mean():.3f}; the target is "
            "two standard errors",
            at_least=round(-2 * leads.std(ddof=1) / np.sqrt(N_DRAWS), 3) + 0.0,
        )
    best = max(peers, key=lambda peer: precision[peer].mean())
    theirs = precision[best].mean()
    detail = f"{ours.mean():.3f} against {best}'s {theirs:.3f}"
    yield Row("the same, mean over designs", ours.mean() - theirs, "", detail, at_least=0)
    share = (1 - ours.mean()) / (1 - theirs)
    yield Row("its distance from 1, over the best peer's", share, "x", detail, at_most=0.5)
    planted = [design not in OWN for design in designs]
    share = (1 - ours[planted].mean()) / (1 - precision[best][planted].mean())
    yield Row("the same, on genes, blocks and chain alone", share, "x")


def _capture_row(designs: list[str]) -> Row:
    def tally(method: str) -> tuple[int, str]:
        sets = [
            truth[members]
            for design in designs
            for answer, (*_, truth) in zip(
                answers(method, design) or [], draws(design), strict=True
            )
            for members in answer.sets
        ]
        captured = sum(members.sum() for members in sets)
        right, size = np.mean([[members.any(), len(members)] for members in sets], axis=0)
        return captured, f"{method} {captured} ({right:.1%} of sets right, mean size {size:.1f})"

    (ours, our_text), (theirs, their_text) = tally("SpikeSlab"), tally("susieR")
    name = "true features in credible sets, over susieR's"
    return Row(name, ours / theirs, "x", f"{our_text}; {their_text}", at_least=1)
