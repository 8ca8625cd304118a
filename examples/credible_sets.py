"""Five near copies, of which one is true: no single one is likely, but their set is."""

import numpy as np
import pandas as pd
from matplotlib import pyplot

import corrsel as cs

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(100, 600))).add_prefix("gene")
X.iloc[:, 200:205] = X[["gene200"]].to_numpy() + 0.05 * rng.normal(size=(100, 5))
y = X["gene50"] + X["gene202"] - 0.7 * X["gene450"] + rng.normal(size=100)
spoilt = y + 12 * (X.index == 17)

model = cs.SpikeSlab(random_state=0).fit(X, spoilt)
print(model.set_summary().to_string(), end="\n\n")
print(model.summary().head(8).round(3).to_string(), end="\n\n")
print("Outlying rows:", np.flatnonzero(model.outlier_probabilities_ > 0.5))

stable = cs.StabilitySelection(random_state=0).fit(X, y)
print(f"\nStability selection, {stable.n_picks_} picks, threshold {stable.threshold_}:")
print(stable.summary()[["selected", "frequency", "cluster", "cluster_frequency"]].head(6))

figure, (top, bottom) = pyplot.subplots(2, figsize=(7, 6.4), layout="constrained")
model.plot(top)
stable.plot(bottom, top=6)
figure.savefig("credible_sets.png", dpi=110)
