"""Find two features among 5,000 that are weak alone and tell the classes apart together."""

import pandas as pd
from matplotlib import pyplot
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import corrsel as cs

values, y, pairs = cs.simulate.informative_pairs(600, 5000, shift=0.6, random_state=1)
X = pd.DataFrame(values).add_prefix("g")
train, validation, test = slice(200), slice(200, 260), slice(260, None)
print("Planted:", *X.columns[pairs[0]])

# With so weak a signal, the training rows can favour a large component of noise.
plain = cs.DNetPRO(n_pairs=30).fit(X[train], y[train])
validated = cs.DNetPRO(n_pairs=30).fit(X[train], y[train], X_val=X[validation], y_val=y[validation])
k_best = make_pipeline(SelectKBest(k=2), GaussianNB()).fit(X[:260], y[:260])
print(validated.edges_.head(), validated.signatures_.head(), sep="\n\n", end="\n\n")
for name, model in [
    ("DNetPRO, choosing on the training rows", plain),
    ("DNetPRO, choosing on the validation rows", validated),
    ("The 2 best single features, on both sets of rows", k_best),
]:
    print(f"{name}: test accuracy {model.score(X[test], y[test]):.2f}")

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
validated.plot(left, top=4)
validated.plot_pair(X[train], y[train], ax=right)
figure.savefig("dnetpro_pairs.png", dpi=75)
