"""Compare the lasso's and ridge's paths, and their cross-validation, on one table."""

import argparse

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_diabetes

import corrsel as cs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", help="a CSV; scikit-learn's diabetes data if left out")
parser.add_argument("--target", default="y", help="the file's response column")
arguments = parser.parse_args()

if arguments.file:
    table = pd.read_csv(arguments.file)
    X = table.dropna(subset=arguments.target)
    print(f"{len(X)} of {len(table)} rows have a response.")
    y = X.pop(arguments.target)
else:
    X, y = load_diabetes(return_X_y=True, as_frame=True)

figure, axes = plt.subplots(2, 2, figsize=(13, 8), layout="constrained")
# The same random_state gives both models the same folds.
for model, (left, right) in zip((cs.Lasso(), cs.Ridge()), axes, strict=True):
    name = type(model.fit(X, y)).__name__
    best = model.cv_results_.set_index("alpha").loc[model.alpha_]
    print(
        f"{name}: alpha {model.alpha_:.3g} keeps {best['n_selected']:.0f} columns; cross-validated "
        f"squared error {best['mean_deviance']:.3g} +/- {best['standard_error']:.2g}"
    )
    model.plot(left).set_title(f"{name} path")
    model.plot_cv(right).set_title(f"{name} cross-validation")
figure.savefig("lasso_and_ridge.png", dpi=100)
print("Saved lasso_and_ridge.png")
