"""Which criterion for a subset's size predicts best? Five of them, by nested cross-validation.

    python subset_criteria.py hitters.csv Salary

Without a file it simulates 260 rows of 19 correlated features.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import corrsel as cs

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", help="a CSV file with one row for each sample")
parser.add_argument("target", nargs="?", default="y", help="the response's column")
arguments = parser.parse_args()

if arguments.file:
    X = pd.read_csv(arguments.file).dropna(subset=arguments.target)
    y = X.pop(arguments.target)
else:
    correlation = cs.simulate.block_correlation(np.arange(19) // 5, 0.8, 0.2)
    X = cs.simulate.correlated_design(260, correlation, random_state=0)
    y, _ = cs.simulate.sparse_response(X, 6, snr=1, random_state=0)

criteria = {"R²": "r2", "adjusted R²": "adjusted_r2", "Cp": "cp", "BIC": "bic", "inner CV": "cv"}
models = {name: cs.BestSubset(criterion=criterion) for name, criterion in criteria.items()}
# The inner cross-validation sees only each outer fold's training rows, so it gets no advantage.
result = cs.evaluate(models, X, y, random_state=0)
print(result)

fit = cs.BestSubset(criterion="cv").fit(X, y)
print(f"\nOn all rows, cross-validation chooses {', '.join(fit.get_feature_names_out())}.")

figure, axes = plt.subplot_mosaic("ab;cb", figsize=(13, 7), layout="constrained")
result.plot(axes["a"])
fit.plot_subsets(axes["b"])
fit.plot(axes["c"], criteria=list(criteria.values()))
figure.savefig("subset_criteria.png")
