"""DNetPRO against K-best on simulated classes. Run it to draw box plots in toy_study.png.

Both choose on the training rows alone. K-best takes as many features as DNetPRO did, and both
classify the other third of the rows by Gaussian naive Bayes.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import corrsel as cs

N_SEEDS = 20
# Each design is run over n at the middle p, and over p at the middle n.
SIZES = {"n": (60, 300, 900), "p": (500, 2000, 8000)}
METHODS = ("DNetPRO", "K-best")


def hypercube(n: int, p: int, seed: int) -> tuple[np.ndarray, ...]:
    return make_classification(n, p, n_informative=p // 100, n_redundant=0, random_state=seed)


def pairs(count: int) -> Callable[[int, int, int], tuple[np.ndarray, ...]]:
    return lambda n, p, seed: cs.simulate.informative_pairs(n, p, n_pairs=count, random_state=seed)


# The generator, and how many signatures DNetPRO unites.
DESIGNS = {
    "make_classification": (hypercube, 1),
    "one pair": (pairs(1), 1),
    "five pairs": (pairs(5), 5),
}


def compare(
    model: cs.DNetPRO, X: np.ndarray, X_test: np.ndarray, y: np.ndarray, y_test: np.ndarray
) -> dict[str, float]:
    """Both methods' test accuracy, and their number of features."""
    size = int(model.fit(X, y).get_support().sum())
    peer = make_pipeline(SelectKBest(k=size), GaussianNB()).fit(X, y)
    return {
        "DNetPRO": model.score(X_test, y_test),
        "K-best": peer.score(X_test, y_test),
        "size": size,
    }


def study(design: str) -> pd.DataFrame:
    generate, n_signatures = DESIGNS[design]
    shapes = {(n, SIZES["p"][1]) for n in SIZES["n"]} | {(SIZES["n"][1], p) for p in SIZES["p"]}
    records = []
    for n, p in sorted(shapes):
        for seed in range(N_SEEDS):
            X, y = generate(n, p, seed)[:2]
            split = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
            records.append(
                {"n": n, "p": p} | compare(cs.DNetPRO(n_signatures=n_signatures), *split)
            )
    return pd.DataFrame(records)


def main() -> None:
    from matplotlib import pyplot

    figure, grid = pyplot.subplots(2, 3, figsize=(9, 5.5), sharey=True, layout="constrained")
    for design, column in zip(DESIGNS, grid.T, strict=True):
        table = study(design)
        column[0].set_title(design)
        for ax, (varied, fixed) in zip(column, ("np", "pn"), strict=True):
            rows = table[table[fixed] == SIZES[fixed][1]]
            boxes = [
                ax.boxplot(
                    [group[method] for _, group in rows.groupby(varied)],
                    positions=np.arange(3) + 0.36 * k - 0.18,
                    widths=0.3,
                    patch_artist=True,
                    boxprops={"facecolor": f"C{k}"},
                    medianprops={"color": "black"},
                    flierprops={"markersize": 3},
                )["boxes"][0]
                for k, method in enumerate(METHODS)
            ]
            ax.set_xticks(range(3), SIZES[varied])
            ax.set_xlabel(f"{varied}, at {fixed} = {SIZES[fixed][1]}")
    for ax in grid[:, 0]:
        ax.set_ylabel("test accuracy")
    figure.legend(boxes, METHODS, loc="outside upper center", ncols=2, frameon=False)
    figure.savefig("toy_study.png", dpi=90)


if __name__ == "__main__":
    main()
