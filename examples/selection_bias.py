"""Selecting and testing on the same rows finds effects in pure noise. Three ways that do not.

Each study has 200 rows of 7 noise features, of which forward search takes 2. A valid p-value is
then uniform, and falls under 0.05 one time in twenty.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import corrsel as cs

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("studies", nargs="?", type=int, default=150, help="how many to simulate")
n_studies = parser.parse_args().studies

rng = np.random.default_rng(0)
best_two = cs.BestSubset("forward", criterion="r2", max_size=2)
pvalues = {"naive": [], "full": [], "split": [], "selective": []}
for _ in range(n_studies):
    X, y = rng.normal(size=(200, 7)), rng.normal(size=200)
    # The mistake: test the chosen features as if they had been named in advance.
    pvalues["naive"].extend(cs.infer(None, best_two.fit_transform(X, y), y, "full")["pvalue"])
    for method in ("full", "split", "selective"):
        pvalues[method].extend(cs.infer(best_two, X, y, method, random_state=rng)["pvalue"])

figure, axes = plt.subplots(1, 4, figsize=(10, 2.8), sharey=True, layout="constrained")
for ax, (name, values) in zip(axes, pvalues.items(), strict=True):
    title = f"{name}: {np.mean(np.less(values, 0.05)):.0%} under 0.05"
    print(title)
    ax.hist(values, bins=10, range=(0, 1), density=True, color="C3" if name == "naive" else "C0")
    ax.axhline(1, color="0.3", linestyle="--")
    ax.set(title=title, xlabel="p-value")
axes[0].set_ylabel("density")
figure.savefig("selection_bias.png")
