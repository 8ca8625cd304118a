"""SelectBoost at every level, on ten features in two interleaved blocks. Three are true."""

import matplotlib.pyplot as plt

import corrsel as cs

correlation = cs.simulate.block_correlation([0, 1] * 5, within=[0.8, 0.4])
X = cs.simulate.correlated_design(100, correlation, random_state=0)
y, truth = cs.simulate.sparse_response(X, support=[0, 1, 2], random_state=1)

model = cs.SelectBoost(c0="all", random_state=0).fit(X, y)
print(f"x0, x1 and x2 are true; {len(model.c0_) - 1} levels lie below 1.")
print(model.summary().round(2).to_string())

figure, (left, right) = plt.subplots(
    1, 2, figsize=(12, 4), layout="constrained", width_ratios=(3, 2)
)
scores = cs.metrics.scores_by_level(truth, model, thresholds=[1, 0.9, 0.7, 0.5])
cs.plots.scores_by_level(scores, left, scores="f1")
model.plot(right)
figure.savefig("two_blocks.png", dpi=110)
print("Saved two_blocks.png")
