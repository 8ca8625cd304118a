"""Plant five true features in 100 columns of an expression table, and find them again."""

import argparse

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import corrsel as cs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", help="a CSV with samples in rows; simulated if left out")
parser.add_argument("--drop", nargs="*", default=[], help="numeric columns that are not genes")
arguments = parser.parse_args()

if arguments.file:
    genes = pd.read_csv(arguments.file).drop(columns=arguments.drop).select_dtypes("number")
else:
    correlation = cs.simulate.block_correlation(np.arange(100) // 5, np.linspace(0.3, 0.9, 20))
    genes = pd.DataFrame(cs.simulate.correlated_design(40, correlation, random_state=0)).add_prefix(
        "gene"
    )
X = genes.sample(min(100, genes.shape[1]), axis=1, random_state=0)
y, truth = cs.simulate.sparse_response(X, support=5, snr=50, random_state=0)

model = cs.SelectBoost(c0="zoom", random_state=0).fit(X, y)
print(f"{len(X)} samples; planted: {', '.join(X.columns[truth])}")
print(model.summary().assign(true=pd.Series(truth, X.columns)).head(10).round(2).to_string())

figure, (left, right) = plt.subplots(1, 2, figsize=(13, 4), layout="constrained")
cs.plots.scores_by_level(cs.metrics.scores_by_level(truth, model, thresholds=0.9), left)
model.plot_frequencies(right)
figure.savefig("planted_genes.png", dpi=110)
print("Saved planted_genes.png")
