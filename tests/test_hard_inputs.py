"""Ordinary inputs that break similar tools, run over every listed estimator."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from listed import for_cases

pytestmark = [
    pytest.mark.filterwarnings("ignore:No features were selected"),
    pytest.mark.filterwarnings("ignore:y holds .* different whole numbers"),
]

every = for_cases()
selectors = for_cases(lambda case: case.selects)
classifiers = for_cases(lambda case: case.classifies)


def frame(X):
    return pd.DataFrame(X, columns=[f"g{j}" for j in range(X.shape[1])])


def assert_same(case, fit, expected, columns=slice(None), exact=True):
    """The fit's `columns` stand for the expected one's. Other draws may move borderline ones."""
    scores = fit.scores_[columns]
    assert np.isfinite(fit.scores_).all()
    if case.random and not exact:
        assert_allclose(scores, expected.scores_, atol=0.3 * expected.scores_.max())
        assert_array_equal(fit.get_support()[columns][:2], expected.get_support()[:2])
        return
    assert_allclose(
        scores, expected.scores_, atol=(0.03 if case.random else 2e-3) * expected.scores_.max()
    )
    if case.selects:
        assert_array_equal(fit.get_support()[columns], expected.get_support())


@every
def test_finds_the_signal_and_leaves_inputs_alone(case):
    X, y = case.data()
    X.flags.writeable = y.flags.writeable = False
    fit = case.make().fit(X, y)
    assert set(np.argsort(-fit.scores_, kind="stable")[:2]) == {0, 1}
    assert not case.selects or fit.get_support()[:2].all()


@selectors
def test_summary_and_plot(case):
    X, y = case.data()
    names = ["$\\bad{", "_under", *(f"g{j}" for j in range(2, 12))]
    fit = case.make().fit(pd.DataFrame(X, columns=names), y)
    table = fit.summary()
    assert list(table.columns[:2]) == ["score", "selected"]
    assert table["score"].is_monotonic_decreasing
    assert_array_equal(table.loc[names, "score"], fit.scores_)
    assert_array_equal(table.loc[names, "selected"], fit.get_support())
    fit.plot().figure.canvas.draw()


@every
@pytest.mark.parametrize("value", [0.0, 0.1, 1e6 + 0.1])
def test_constant_column(case, value):
    X, y = case.data()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        fit = case.make().fit(np.c_[X, np.full(len(X), value)], y)
    assert not case.selects or not fit.get_support()[-1]
    assert_same(case, fit, case.make().fit(X, y), slice(-1), exact=False)


@every
def test_column_that_is_constant_but_for_one_row(case):
    X, y = case.data()
    X[:, 5] = np.arange(len(X)) == 7
    fit = case.make().fit(X, y)
    assert np.isfinite(fit.scores_).all()
    assert fit.scores_[5] < fit.scores_[:2].min()


@every
def test_duplicated_and_negated_columns(case):
    X, y = case.data()
    fit = case.make().fit(np.c_[X, X[:, 0], -X[:, 0]], y)
    twins = fit.scores_[[0, -2, -1]]
    assert np.isfinite(fit.scores_).all()
    assert twins.max() > 0
    if case.fair_to_twins:
        assert twins.min() > 0.5 * twins.max()


@every
def test_units_and_origins(case):
    X, y = case.data()
    expected = case.make().fit(X, y)
    assert_same(case, case.make().fit(X * np.resize([1e-8, 1e8, 1], 12), y), expected)
    assert_same(case, case.make().fit(X + 1e6, y), expected)


@every
def test_signs_and_positions(case):
    X, y = case.data()
    expected, order = case.make().fit(X, y), np.random.default_rng(0).permutation(12)
    assert_same(case, case.make().fit(X * np.resize([-1, 1, -1], 12), y), expected, exact=False)
    assert_same(case, case.make().fit(X[:, order], y), expected, np.argsort(order), exact=False)


@for_cases(lambda case: case.family == "gaussian" and case.selects)
@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (1e8, 0), (-1, 1e6)])
def test_unit_of_y(case, scale, shift):
    X, y = case.data()
    assert_array_equal(
        case.make().fit(X, scale * y + shift).get_support(), case.make().fit(X, y).get_support()
    )


@every
@pytest.mark.parametrize(("n", "p"), [(40, 1), (40, 2), (5, 3), (5, 40), (3, 2), (2, 2)])
def test_tiny_shapes(case, n, p):
    X, y = case.data(n, p)
    try:
        fit = case.make().fit(X, y)
    except ValueError as error:
        assert "at least" in str(error) or "y is constant" in str(error)
    else:
        assert fit.scores_.shape == (p,)
        assert np.isfinite(fit.scores_).all()


@every
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_missing_values(case, bad):
    X, y = case.data()
    holed = frame(X.copy())
    holed.iloc[17, 4] = bad
    with pytest.raises(ValueError, match=r"'g4'.*17"):
        case.make().fit(holed, y)
    with pytest.raises(ValueError, match=r"columns 4 and rows 17"):
        case.make().fit(np.ma.masked_equal(X, X[17, 4]), y)
    spoilt = y.astype(float)
    spoilt[23] = bad
    with pytest.raises(ValueError, match=r"y.*23"):
        case.make().fit(X, spoilt)
    pipeline = make_pipeline(SimpleImputer(), case.make()).fit(holed.replace(np.inf, np.nan), y)
    assert pipeline[-1].scores_[:2].min() > 0


@every
def test_constant_y(case):
    X, y = case.data()
    with pytest.raises(ValueError, match=r"constant|one class|no event"):
        case.make().fit(X, np.zeros_like(y))


@for_cases(lambda case: case.family == "binomial")
@pytest.mark.parametrize("size", [1, 2, 4])
def test_rare_class(case, size):
    X, _ = case.data()
    y = np.where(np.argsort(np.argsort(-X[:, 0])) < size, "rare", "usual")
    try:
        fit = case.make().fit(X, y)
    except ValueError as error:
        assert "'rare'" in str(error)
        assert size < 4
    else:
        assert np.isfinite(fit.scores_).all()


@for_cases(lambda case: case.family == "binomial")
@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (1, 2), (-1, 1), (0.0, 1.0)])
def test_label_spelling(case, labels):
    X, y = case.data()
    assert_same(case, case.make().fit(X, np.array(labels)[y]), case.make().fit(X, y))


@classifiers
def test_separable_classes(case):
    X, y = case.data()
    X[:, 3] = y + 0.05 * X[:, 3]
    fit = case.make().fit(X, y)
    assert np.isfinite(fit.scores_).all()
    assert np.isfinite(getattr(fit, "coef_", 0)).all()
    assert fit.scores_[3] == fit.scores_.max()


@for_cases(lambda case: case.family == "gaussian" and case.takes("family"))
def test_whole_numbers_are_quantities(case):
    X, y = case.data()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert case.make().fit(X, np.round(20 * y).astype(int)).family_ == "gaussian"
    with pytest.warns(UserWarning, match="whole numbers"):
        assert case.make().fit(X, np.round(y).clip(-2, 2)).family_ == "gaussian"


@selectors
def test_nothing_to_find(case):
    X, y = case.data(p=3)
    X = np.ones_like(X)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        fit = case.make().fit(X, y)
    assert fit.transform(X).shape == (len(X), 0)
    assert not fit.summary()["selected"].any()
    fit.plot().figure.canvas.draw()
    if hasattr(fit, "predict"):
        assert len(np.unique(fit.predict(X))) == 1


@every
def test_genotypes(case):
    rng = np.random.default_rng(1)
    X = rng.binomial(2, 0.2, size=(30, 300))
    fit = case.make().fit(X, case.response(2.0 * (X[:, 0] - X[:, 1]), rng))
    assert np.isfinite(fit.scores_).all()


@for_cases(lambda case: case.family == "poisson")
def test_zero_and_negative_counts(case):
    X, y = case.data()
    y[y < np.median(y)] = 0
    assert case.make().fit(X, y).scores_[:2].min() > 0
    y[31] = -1
    with pytest.raises(ValueError, match="negative in rows 31"):
        case.make().fit(X, y)


@for_cases(lambda case: case.family == "cox")
def test_survival_codings(case):
    X, y = case.data()
    expected = case.make().fit(X, y)
    records = np.rec.fromarrays([y[:, 1] == 1, y[:, 0]], names="dead,days")
    assert_same(case, case.make().fit(X, records), expected)
    assert_same(case, case.make().fit(X, pd.DataFrame({"t": y[:, 0], "e": y[:, 1] == 1})), expected)
    with pytest.raises(ValueError, match=r"1\.0, 2\.0"):
        case.make().fit(X, y + np.array([0, 1]))
    with pytest.raises(ValueError, match="Entry times"):
        case.make().fit(X, np.c_[np.zeros(len(y)), y])
    y[:, 0], y[3:, 1] = np.ceil(y[:, 0]), 0
    assert np.isfinite(case.make().fit(X, y).scores_).all()


@every
def test_memory_layouts(case, tmp_path):
    X, y = case.data()
    X = np.round(1000 * X)
    expected = case.make().fit(X, y)
    np.save(tmp_path / "X.npy", X)
    layouts = [
        X.astype(np.float32),
        X.astype(np.int32),
        X.astype(">f8"),
        np.asfortranarray(X),
        np.asfortranarray(X, dtype=np.float32),
        np.repeat(X, 2, axis=1)[:, ::2],
        np.c_[X, X][:, :12],
        X[::-1].copy()[::-1],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        X.tolist(),
    ]
    for layout in layouts:
        assert_same(case, case.make().fit(layout, y), expected)


@every
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse(case, container):
    X, y = case.data()
    X[:, 2:] *= np.random.default_rng(0).random(X[:, 2:].shape) < 0.2
    if get_tags(case.estimator).input_tags.sparse:
        assert_same(case, case.make().fit(container(X), y), case.make().fit(X, y))
    else:
        with pytest.raises((TypeError, ValueError), match="parse"):
            case.make().fit(container(X), y)


@every
def test_nullable_columns_and_polars(case):
    X, y = case.data()
    X[:, 3], X[:, 4] = np.round(X[:, 3]), X[:, 4] > 0
    expected = case.make().fit(X, y)
    nullable = frame(X).astype(
        {"g0": "Float64", "g3": "Int64", "g4": "boolean", "g5": "Sparse[float]"}
    )
    for table in (nullable, pl.DataFrame(frame(X).to_dict("list"))):
        fit = case.make().fit(table, y)
        assert_same(case, fit, expected)
        assert list(fit.feature_names_in_) == list(nullable.columns)
    nullable.loc[9, "g3"] = pd.NA
    with pytest.raises(ValueError, match=r"'g3'.*9"):
        case.make().fit(nullable, y)


@every
@pytest.mark.parametrize("kind", ["text", "category", "polars"])
def test_text_columns(case, kind):
    X, y = case.data()
    table = frame(X).assign(
        g0=np.where(X[:, 0] > 0, "high", "low"), g5=np.resize(["a", "b", "c"], len(X))
    )
    if kind == "category":
        table = table.astype({"g0": "category", "g5": "category"})
    elif kind == "polars":
        table = pl.DataFrame(table.to_dict("list"))
    fit = case.make().fit(table, y)
    assert fit.n_features_in_ == len(fit.scores_) == 12
    assert fit.scores_[0] > fit.scores_[5]
    if case.selects:
        assert fit.transform(table).shape == (len(X), fit.get_support().sum())
        assert "g0" in fit.get_feature_names_out()
        assert set(fit.summary().index) == set(table.columns)
    if hasattr(fit, "predict"):
        assert_allclose(fit.predict(table[:2]), fit.predict(table)[:2])


@every
def test_columns_that_are_no_features(case):
    X, y = case.data()
    columns = {
        "sample": [f"s{i}" for i in range(len(X))],
        "day": pd.date_range("2020-01-01", periods=len(X)),
        "level": ["n.d.", *X[1:, 0].astype(str)],
    }
    for name, values in columns.items():
        with pytest.raises((TypeError, ValueError), match=f"'{name}'"):
            case.make().fit(frame(X).assign(**{name: values}), y)


@every
def test_y_in_another_order(case):
    X, y = case.data()
    table = frame(X).rename(index=lambda i: f"s{i}")
    labelled = (pd.Series if y.ndim == 1 else pd.DataFrame)(y, index=table.index)
    assert_same(case, case.make().fit(table, labelled), case.make().fit(X, y))
    with pytest.raises(ValueError, match="another order"):
        case.make().fit(table, labelled[::-1])


@every
def test_columns_in_another_order(case):
    X, y = case.data()
    table = frame(X).assign(g7=np.resize(["a", "b"], len(X)))
    for data in (frame(X), table):
        fit = case.make().fit(data, y)
        for method in {"transform", "predict"} & {name for name in dir(fit) if hasattr(fit, name)}:
            with pytest.raises(ValueError, match="same order"):
                getattr(fit, method)(data.iloc[:, ::-1])


@selectors
def test_repeated_subjects_on_noise(case):
    def n_selected(seed, repeats):
        rng = np.random.default_rng(seed)
        groups = np.arange(90) // repeats
        noise = np.sqrt(0.7) * rng.normal(size=(90, 101))[groups] + np.sqrt(0.3) * rng.normal(
            size=(90, 101)
        )
        return (
            case.make()
            .fit(noise[:, 1:], case.response(noise[:, 0], rng), groups=groups)
            .get_support()
            .sum()
        )

    seeds = range(3 if case.random else 31)
    try:
        grouped = np.array([n_selected(seed, 3) for seed in seeds])
    except ValueError as error:
        assert "groups" in str(error)
    else:
        # The counts vary widely by seed. Ignoring the subjects would add about 30 for a lasso.
        extra = grouped - [n_selected(seed, 1) for seed in seeds]
        assert extra.mean() <= 4 + 2 * extra.std() / np.sqrt(len(extra))


@for_cases(lambda case: has_fit_parameter(case.estimator, "groups"))
def test_groups_are_requested_under_routing(case):
    with config_context(enable_metadata_routing=True):
        assert case.make().get_metadata_routing().consumes("fit", ["groups"]) == {"groups"}


@for_cases(lambda case: case.takes("keep") and case.selects)
def test_kept_columns_even_collinear(case):
    X, y = case.data()
    table = frame(X).assign(copy=2 * X[:, 7] + 1, batch=np.resize(["a", "b", "c"], len(X)))
    kept = ["g7", "copy", "batch"]
    fit = case.make(keep=kept).fit(table, y)
    assert set(kept) <= set(fit.get_feature_names_out())
    assert set(fit.summary().index[:2]) == {"g0", "g1"}
    assert not set(kept) & set(fit.summary().index)
    assert_same(case, case.make(keep=[7, 12, 13]).fit(table, y), fit)
    with pytest.raises(ValueError, match="Did you mean 'batch'"):
        case.make(keep="bacth").fit(table, y)


@for_cases(lambda case: has_fit_parameter(case.estimator, "sample_weight"))
def test_whole_sample_weights(case):
    X, y = case.data()
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), weights)

    def fitted(rows, **given):
        folds = [(np.flatnonzero(rows % 4 != k), np.flatnonzero(rows % 4 == k)) for k in range(4)]
        return case.make(**({"cv": folds} if case.takes("cv") else {})).fit(
            X[rows], y[rows], **given
        )

    assert_same(case, fitted(np.arange(len(X)), sample_weight=weights), fitted(rows))


@for_cases(lambda case: case.takes("n_jobs"))
def test_same_output_on_any_thread_count(case):
    X, y = case.data(n=40, p=700)
    first, *others = (case.make(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2, 7))
    for other in others:
        assert_array_equal(other.scores_, first.scores_)


@every
def test_pickle_clone_and_refit(case):
    X, y = case.data()
    fit = case.make().fit(frame(X), y)
    assert_same(case, pickle.loads(pickle.dumps(fit)), fit)
    if case.selects:
        output = clone(fit).set_output(transform="pandas").fit_transform(frame(X), y)
        pd.testing.assert_frame_equal(output, frame(X).loc[:, fit.get_support()])
    other = case.data(n=50, p=7, seed=1)
    assert_same(case, fit.fit(*other), case.make().fit(*other))
    assert not hasattr(fit, "feature_names_in_")


@selectors
def test_failed_refit_leaves_no_mixture(case):
    X, y = case.data()
    fit = case.make().fit(X, y)
    with pytest.raises(ValueError, match="inconsistent"):
        fit.fit(X[:, :5], y[1:])
    with pytest.raises(NotFittedError):
        fit.get_support()


@every
def test_options_of_the_wrong_kind(case):
    X, y = case.data()
    for option in case.estimator.get_params(deep=False):
        try:
            case.make(**{option: "nonsense"}).fit(X, y)
        except (TypeError, ValueError) as error:
            assert option in str(error)
        else:
            # These two are not read when nothing is split or drawn.
            assert option in ("cv", "random_state")
