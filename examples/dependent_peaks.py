"""Find which peaks each condition moves, when neighbouring peaks share their noise."""

import argparse

import matplotlib.pyplot as plt
import pandas as pd

import corrsel as cs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "file", nargs="?", help="a CSV of labels and ordered peaks; simulated if left out"
)
parser.add_argument("--labels", default="group", help="the file's column of conditions")
arguments = parser.parse_args()

if arguments.file:
    Y = pd.read_csv(arguments.file)
    X = Y.pop(arguments.labels)
else:
    X, Y, B = cs.simulate.dependent_responses(random_state=0)

model = cs.MultiVarSel(scale_responses=bool(arguments.file), random_state=0).fit(X, Y)
print(model.whitening_results_.to_string(), end="\n\n")
print(model.summary().head(10).round(2).to_string(index=False))
print(f"\n{model.support_.sum()} of {model.support_.size} pairs are selected.")
if not arguments.file:
    print(f"{model.support_[B != 0].sum()} of them are among the {(B != 0).sum()} true ones.")

figure, axes = plt.subplots(3, figsize=(10, 8), layout="constrained")
model.plot(axes[0])
model.plot_selected(axes[1])
model.plot_autocorrelation(axes[2])
figure.savefig("dependent_peaks.png", dpi=100)
print("Saved dependent_peaks.png")
