"""Choose a panel of four markers from 500, and see how much an AUC can flatter it."""

import numpy as np
import pandas as pd
from matplotlib import pyplot

import corrsel as cs

correlation = cs.simulate.block_correlation(np.arange(500) // 10, within=0.7)
X = pd.DataFrame(cs.simulate.correlated_design(1120, correlation, random_state=0)).add_prefix("m")
y, _ = cs.simulate.sparse_response(X, 3, snr=1, family="binomial", random_state=0)
train, test = slice(120), slice(120, None)

model = cs.TSM().fit(X[train], y[train])
print(model.results_.drop(columns="representatives").round(3).to_string())
print(f"\nNested AUC: {model.nested_auc_:.3f}")

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
model.plot(left)
model.plot_roc(X[test], y[test], ax=right)
figure.savefig("tsm_markers.png", dpi=80)
