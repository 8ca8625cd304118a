"""The path solver against the optimality conditions and against scikit-learn."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import FAMILIES, design, response
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

import corrsel as cs
from oracles import violations

VIEWS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "float32 rows": lambda X: np.ascontiguousarray(X, dtype=np.float32),
    "float32 columns": lambda X: np.asfortranarray(X, dtype=np.float32),
    "sparse": sparse.csc_array,
    "float32 sparse": lambda X: sparse.csr_array(X.astype(np.float32)),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=150)
@example(seed=537)  # Ridge on columns of very different units, not standardised.
@example(seed=616)
@example(seed=892)  # The free column separates the classes.
@example(seed=22)
@given(seed=st.integers(0, 999))
def test_optimal_for_each_loss_weighting_and_view(family, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([8, 13, 30, 57]), rng.choice([1, 2, 7, 20, 90, 300])
    X = design(rng, rng.choice(["plain", "factor", "genotypes", "thin", "twins", "units"]), n, p)
    y = response(rng, family, X)
    options = {"l1_ratio": rng.choice([1, 1, 0.9, 0.5, 0.05, 0]), "standardize": rng.random() < 0.8}
    if rng.random() < 0.4:
        options["sample_weight"] = rng.integers(0, 4, n)
        options["sample_weight"][[0, *np.unique(y, axis=0, return_index=True)[1][:4]]] = 2
    if rng.random() < 0.4:
        options["penalty_weights"] = rng.choice([0.2, 1, 1, 5, np.inf], p)
        options["penalty_weights"][-1] = 0 if n > 20 else 1
    if family == "cox":
        options |= {
            "ties": rng.choice(["efron", "breslow"]),
            "strata": rng.integers(0, rng.integers(1, 4), n),
        }
    elif rng.random() < 0.25:
        options["fit_intercept"] = False
    tol = rng.choice([1e-3, 1e-3, 1e-6])
    view = VIEWS[rng.choice(list(VIEWS))]
    path = cs.enet_path(view(X), y, family, alphas=int(rng.choice([3, 25])), tol=tol, **options)
    # A tolerance at the level of rounding may be missed, but then it must be flagged.
    assert path.converged[tol * path.alphas > 1e-13 * path.alphas[0]].all()
    assert (np.diff(path.alphas) < 0).all()
    # Below a billionth of the data's scale, rounding in the check itself would decide.
    excess = (violations(path, X, y, **options) - tol) * path.alphas
    assert (excess[path.converged] <= 1e-9).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("kind", "n", "p"), [("factor", 100, 3000), ("thin", 300, 2000), ("plain", 400, 60)]
)
@pytest.mark.parametrize("l1_ratio", [1, 0.3])
def test_default_tolerance_on_larger_inputs(family, kind, n, p, l1_ratio):
    rng = np.random.default_rng(0)
    X = design(rng, kind, n, p)
    y = response(rng, family, X)
    path = cs.enet_path(
        sparse.csc_array(X) if kind == "thin" else X, y, family, l1_ratio, alphas=30
    )
    assert violations(path, X, y, l1_ratio).max() <= 1e-3


@pytest.mark.parametrize("family", FAMILIES)
def test_grid_starts_at_the_smallest_alpha_that_selects_nothing(family):
    rng = np.random.default_rng(1)
    X = design(rng, "plain", 40, 80)
    y, weights = response(rng, family, X), np.r_[0, np.inf, rng.uniform(0.5, 2, 78)]
    path = cs.enet_path(X, y, family, 0.7, penalty_weights=weights)
    assert_allclose(path.alphas, np.geomspace(path.alphas[0], 0.01 * path.alphas[0], 100))
    near = cs.enet_path(
        X, y, family, 0.7, path.alphas[0] * np.array([1, 0.9999]), tol=1e-8, penalty_weights=weights
    )
    assert near.n_selected.tolist() == [1, 2]
    tall = cs.enet_path(X[:, :5], y, family, alphas=2).alphas
    assert tall[1] / tall[0] == pytest.approx(1e-4)


def test_all_weights_zero_or_infinite():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(30, 4)), rng.normal(size=30)
    free = cs.Lasso(penalty_weights=np.zeros(4)).fit(X, y)
    assert free.alpha_ == 0
    assert_allclose(free.coef_, linear_model.LinearRegression().fit(X, y).coef_)
    for rule in ("cv", "aicc", 0.1):
        excluded = cs.Lasso(rule, penalty_weights=np.full(4, np.inf)).fit(X, y)
        assert_allclose(excluded.predict(X), y.mean())


@pytest.mark.parametrize(("n", "p"), [(30, 100), (100, 10)])
def test_conversion_to_scikit_learn(n, p):
    rng = np.random.default_rng(3)
    X = design(rng, "factor", n, p)
    y = 7 * response(rng, "gaussian", X)
    alpha, ratio = 0.4, 0.6
    l1, l2 = alpha * ratio, alpha * (1 - ratio) / y.std()
    theirs = linear_model.ElasticNet(
        l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-13, max_iter=10**6
    ).fit(X, y)
    ours = cs.ElasticNet(alpha, l1_ratio=ratio, standardize=False).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)
    theirs = linear_model.Ridge(n * alpha / y.std()).fit(X, y)
    assert_allclose(cs.Ridge(alpha, standardize=False).fit(X, y).coef_, theirs.coef_, atol=1e-8)


@pytest.mark.parametrize(("n", "p"), [(25, 200), (80, 12), (12, 12)])
def test_ridge_grid_runs_from_no_fit_to_no_shrinkage(n, p):
    rng = np.random.default_rng(4)
    X = design(rng, "factor", n, p)
    y = response(rng, "gaussian", X)
    fits = cs.enet_path(X, y, l1_ratio=0).predict(X) - y.mean()
    full = linear_model.LinearRegression().fit(X, y).predict(X) - y.mean()
    assert np.linalg.norm(fits[:, 0]) < 0.01 * np.linalg.norm(full)
    assert np.linalg.norm(fits[:, -1] - full) < 0.01 * np.linalg.norm(full)


def test_own_grid_in_any_order_with_zero():
    rng = np.random.default_rng(5)
    X = design(rng, "plain", 50, 30)
    y = response(rng, "gaussian", X)
    path = cs.enet_path(X, y, alphas=[0, 50.0, 0.1, 0.1])
    assert path.alphas.tolist() == [50, 0.1, 0]
    assert_allclose(path.coef_at(0)[0], linear_model.LinearRegression().fit(X, y).coef_, atol=1e-8)


def test_prediction_at_any_alpha():
    rng = np.random.default_rng(6)
    X = design(rng, "plain", 40, 60)
    y = response(rng, "gaussian", X)
    knots = cs.Lasso("aicc").fit(X, y)
    alpha = 1.234 * knots.alpha_
    assert_allclose(knots.predict(X, alpha), cs.Lasso(alpha).fit(X, y).predict(X), atol=1e-9)
    path = cs.enet_path(X, y)
    assert path.predict(X).shape == (40, 100)
    assert_allclose(
        path.predict(X, [alpha, 1e9]).T, [knots.predict(X, alpha), np.full(40, y.mean())], atol=0.01
    )
    with pytest.raises(ValueError, match="outside the fitted path"):
        path.predict(X, 1e-9)
    classes = cs.enet_path(X, response(rng, "multinomial", X), "multinomial", alphas=4)
    assert_allclose(classes.predict(X).sum(axis=2), np.ones((40, 4)))


def test_a_missed_tolerance_is_flagged_and_counted_once():
    rng = np.random.default_rng(7)
    X = design(rng, "factor", 50, 200)
    y = response(rng, "binomial", X)
    with pytest.warns(ConvergenceWarning) as caught:
        path = cs.enet_path(X, y, "binomial", tol=1e-6, max_iter=1)
    assert len(caught) == 1
    assert str(caught[0].message).startswith(f"{(~path.converged).sum()} fits")
    assert len(path.alphas) == 100
    assert (violations(path, X, y)[path.converged] <= 1e-6).all()


def test_a_sparse_matrix_with_duplicates_and_a_full_column():
    rng = np.random.default_rng(8)
    X = design(rng, "thin", 60, 40)
    X[:, 1] = 1e6 + rng.normal(size=60)
    y, half = response(rng, "gaussian", X), sparse.csc_array(X / 2)
    doubled = sparse.csc_array(
        (np.repeat(half.data, 2), np.repeat(half.indices, 2), 2 * half.indptr), X.shape
    )
    assert_allclose(cs.Lasso(0.05).fit(doubled, y).coef_, cs.Lasso(0.05).fit(X, y).coef_, atol=1e-8)
    assert doubled.nnz == 2 * half.nnz


@pytest.mark.parametrize(("n", "p"), [(60, 9000), (7000, 30)])
def test_threads_do_not_change_a_path(n, p):
    rng = np.random.default_rng(9)
    X = design(rng, "plain", n, p)
    y = response(rng, "gaussian", X)
    one, three = (cs.enet_path(X, y, n_jobs=n_jobs).coefs.toarray() for n_jobs in (1, 3))
    assert_array_equal(one, three)


def test_values_too_large_to_square():
    X = np.random.default_rng(10).normal(size=(10, 3)) * [1, 1e200, 1]
    for model in (cs.Lasso(), cs.SelectBoost()):
        with pytest.raises(ValueError, match="Column 1 of X has values too large"):
            model.fit(X, X[:, 0])


@pytest.mark.parametrize("seed", range(20))
def test_coarse_steps_near_saturation(seed):
    # More columns then want to enter at once than there are rows left for them.
    rng = np.random.default_rng(seed)
    subjects = np.arange(90) // 3
    data = 0.7**0.5 * rng.normal(size=(90, 1001))[subjects] + 0.3**0.5 * rng.normal(size=(90, 1001))
    for groups in (None, subjects):
        fit = cs.Lasso(alphas=40).fit(data[:, 1:], data[:, 0], groups=groups)
        assert violations(fit.path_, data[:, 1:], data[:, 0]).max() <= 1e-3


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
@pytest.mark.parametrize("seed", range(4))
def test_ridge_converges_where_classes_separate_and_alpha_is_tiny(family, seed):
    rng, n_classes = np.random.default_rng(seed), 2 if family == "binomial" else 3
    y = np.arange(60) % n_classes
    X = rng.normal(size=(60, 58)) + rng.normal(size=(n_classes, 58))[y]
    path = cs.enet_path(X, y, family, l1_ratio=0, alphas=np.geomspace(1, 1e-9, 100), max_iter=200)
    assert violations(path, X, y, l1_ratio=0).max() < 1e-2


def test_weights_equal_repeated_rows_closely_where_several_classes_separate():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        X, y, weights = rng.random((15, 30)), np.arange(15) % 3, rng.integers(1, 5, 15)
        model = cs.LogisticElasticNet(1e-3, l1_ratio=1)
        weighted = model.fit(X, y, sample_weight=weights).decision_function(X)
        repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).decision_function(X)
        assert_allclose(weighted, repeated, rtol=0, atol=1e-9)
