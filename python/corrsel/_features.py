"""Turns the X that users pass into numeric columns, and remembers how."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from ._native import core
from ._options import first_few
from ._types import Floats, Ints, Mask

# Methods that need every entry make a sparse X dense up to this many entries, and refuse beyond.
MAX_DENSIFIED = 50_000_000
# A text column with more levels than this, and than half the rows, is names or mistyped numbers.
_FEW_LEVELS = 10


@dataclass(frozen=True)
class Encoding:
    """How input features map to numeric columns.

    A text or categorical feature with two levels becomes one indicator, of the second. With more it
    becomes one per level, so that no level is special to a penalty.
    """

    n_features: int
    labels: NDArray[Any] | None
    levels: dict[int, pd.Index]

    @cached_property
    def feature_names(self) -> NDArray[Any]:
        if self.labels is not None and all(isinstance(label, str) for label in self.labels):
            return self.labels
        return np.array([f"x{j}" for j in range(self.n_features)], dtype=object)

    def indicated(self, feature: int) -> pd.Index:
        levels = self.levels[feature]
        return levels[1:] if len(levels) == 2 else levels

    @property
    def feature_of(self) -> Ints:
        """The input feature of each numeric column."""
        widths = np.ones(self.n_features, dtype=np.intp)
        for feature in self.levels:
            widths[feature] = len(self.indicated(feature))
        return np.repeat(np.arange(self.n_features), widths)

    @property
    def starts(self) -> Ints:
        """The first column of each feature."""
        return np.searchsorted(self.feature_of, np.arange(self.n_features))

    @property
    def column_names(self) -> NDArray[Any]:
        names, starts = self.feature_names[self.feature_of], self.starts
        for feature in self.levels:
            for k, level in enumerate(self.indicated(feature)):
                names[starts[feature] + k] = f"{self.feature_names[feature]}_{level}"
        return names

    def by_feature(self, values: NDArray[Any], reduce: np.ufunc = np.maximum) -> NDArray[Any]:
        """Combine values by column, along the last axis, into values by feature."""
        if not self.levels:
            return values
        return reduce.reduceat(values, self.starts, axis=-1)

    def strongest(self, sizes: Floats) -> Ints:
        """For each feature, its column of the largest size."""
        if not self.levels:
            return np.arange(len(sizes))
        return np.lexsort((-sizes, self.feature_of))[self.starts]

    def find(self, wanted: Any, option: str = "keep") -> Mask:
        """The mask of features given by names, positions or a mask."""
        mask = np.zeros(self.n_features, dtype=bool)
        if wanted is None:
            return mask
        items = (
            [wanted]
            if isinstance(wanted, str) or not isinstance(wanted, Iterable)
            else list(wanted)
        )
        if items and all(isinstance(item, bool | np.bool_) for item in items):
            if len(items) != self.n_features:
                raise ValueError(
                    f"{option} is a mask of {len(items)}, but X has {self.n_features} columns."
                )
            return np.array(items)
        for item in items:
            if isinstance(item, Integral) and -self.n_features <= int(item) < self.n_features:
                mask[int(item)] = True
            elif isinstance(item, str) and (matches := self.feature_names == item).any():
                mask |= matches
            else:
                near = get_close_matches(item, self.feature_names) if isinstance(item, str) else []
                hint = f"Did you mean {first_few(near)}?" if near else "Give names or positions."
                raise ValueError(
                    f"{option} has {item!r}, not one of X's {self.n_features} columns. {hint}"
                )
        return mask


@dataclass(frozen=True)
class Features:
    """Finite numeric columns: a float32 or float64 array with a unit stride, or sparse columns."""

    values: Any
    encoding: Encoding
    index: pd.Index | None

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    def matrix(self) -> core.Matrix:
        """A view for the core; it keeps the values alive."""
        X = self.values
        if not sparse.issparse(X):
            return core.dense_matrix(X)
        return core.sparse_matrix(
            np.ascontiguousarray(X.data),
            np.ascontiguousarray(X.indices, dtype=np.int32),
            np.ascontiguousarray(X.indptr, dtype=np.int64),
            X.shape[0],
        )

    def columns(self, positions: Any) -> Floats:
        """A dense float64 copy of some columns."""
        block = self.values[:, positions]
        return (block.toarray() if sparse.issparse(block) else block).astype(np.float64, copy=False)

    def densified(self, method: str) -> Features:
        if not sparse.issparse(self.values):
            return self
        n, p = self.values.shape
        if n * p > MAX_DENSIFIED:
            raise ValueError(
                f"{method} works on dense columns, and makes a sparse X dense only up to "
                f"{MAX_DENSIFIED:,} entries; this one has {n * p:,}. Drop rare columns first, or "
                "pass X.astype('float32').toarray() if that fits in memory."
            )
        return Features(self.values.toarray(), self.encoding, self.index)

    def times(self, coefs: Floats) -> Floats:
        """X @ coefs.T in float64, reading only the columns in use and never copying all of X."""
        if sparse.issparse(self.values) or (self.values.dtype == np.float64 and coefs.all()):
            return self.values @ coefs.T
        used = np.flatnonzero(coefs.any(axis=0))
        product = np.zeros((self.n_rows, len(coefs)))
        step = max(2**20 // self.n_rows, 16)
        for first in range(0, len(used), step):
            block = used[first : first + step]
            product += self.columns(block) @ coefs[:, block].T
        return product


def read_features(X: Any, fitted: Encoding | None = None, name: str = "X") -> Features:
    """Validate X. With `fitted`, X must have the columns and levels that were seen then."""
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    frame = as_frame(X)
    labels = None if frame is None else frame.columns.to_numpy(dtype=object)
    if frame is None:
        X = (
            check_array(
                X, accept_sparse="csc", dtype=[np.float64, np.float32], ensure_all_finite=False
            )
            if fitted is None or not fitted.levels
            else np.asarray(X, dtype=object)
        )
    shape = X.shape if frame is None else frame.shape
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}.")
    if fitted is not None:
        _check_same_columns(shape, labels, fitted)
        if frame is None and fitted.levels:
            frame = pd.DataFrame(X).infer_objects()
    if frame is None:
        encoding, values = fitted or Encoding(shape[1], None, {}), X
    else:
        encoding, values = _encode_frame(frame, labels, fitted)
    index = X.index if isinstance(X, pd.DataFrame) else None
    features = Features(_viewable(values), encoding, index)
    _require_finite(features, name)
    return features


def read_numbers(table: Any, name: str) -> tuple[Floats, pd.Index]:
    """A dense table of finite numbers other than X, and the labels of its columns."""
    if len(table.shape if hasattr(table, "shape") else np.asarray(table).shape) != 2:
        raise ValueError(f"{name} must be a table, with one column for each response.")
    features = read_features(table, name=name).densified(name)
    labels = features.encoding.labels
    columns = (
        pd.RangeIndex(features.encoding.n_features) if labels is None else pd.Index(labels.tolist())
    )
    if text := list(features.encoding.levels):
        raise ValueError(f"{name} must be numeric, but columns {first_few(columns[text])} are not.")
    return features.columns(slice(None)), columns


def as_frame(X: Any) -> pd.DataFrame | None:
    """A pandas or polars data frame as a pandas one; None for anything else."""
    if isinstance(X, pd.DataFrame):
        return X
    if not (hasattr(X, "get_columns") and hasattr(X, "to_numpy")):
        return None
    # polars' own to_pandas needs pyarrow.
    if all(dtype.is_float() or dtype.is_integer() for dtype in X.dtypes):
        return pd.DataFrame(X.to_numpy(), columns=X.columns, copy=False)
    return pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})


def _check_same_columns(shape: tuple[int, ...], labels: Any, fitted: Encoding) -> None:
    if len(shape) != 2 or shape[1] != fitted.n_features:
        raise ValueError(f"X has shape {shape}, but the fit had {fitted.n_features} features.")
    if labels is None or fitted.labels is None or pd.Index(labels).equals(pd.Index(fitted.labels)):
        return
    j = np.flatnonzero(labels != fitted.labels)[0]
    raise ValueError(
        f"X's columns must be those of the fit, in the same order: column {j} is {labels[j]!r}, "
        f"but was {fitted.labels[j]!r}."
    )


def _encode_frame(
    frame: pd.DataFrame, labels: Any, fitted: Encoding | None
) -> tuple[Encoding, Any]:
    dtypes = frame.dtypes.to_numpy()
    kinds = set(dtypes)
    plain = {kind for kind in kinds if isinstance(kind, np.dtype) and kind.kind in "fiub"}
    is_single = np.dtype(np.float32) in kinds and np.dtype(np.float64) not in kinds
    # Whole numbers beyond 2^24, such as dates or positions, would lose digits in float32.
    dtype = (
        np.float32
        if is_single and all(kind.itemsize <= 2 or kind.kind == "f" for kind in plain)
        else np.float64
    )
    special = set() if plain == kinds else {j for j, kind in enumerate(dtypes) if kind not in plain}
    special |= set(fitted.levels if fitted else ())
    if not special:
        return fitted or Encoding(frame.shape[1], labels, {}), frame.to_numpy(dtype=dtype)

    levels = dict(fitted.levels) if fitted else {}
    numbers = {}
    for j in sorted(special - set(levels)):
        column = frame.iloc[:, j].infer_objects()
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_complex_dtype(column):
            numbers[j] = column.to_numpy(dtype=np.float64, na_value=np.nan)
            dtype = (
                dtype
                if pd.api.types.is_float_dtype(column) and getattr(column.dtype, "itemsize", 8) < 8
                else np.float64
            )
        elif fitted:
            raise ValueError(
                f"Column {column.name!r} held numbers in the fit, but is now {column.dtype}."
            )
        else:
            levels[j] = levels_of(column)
    encoding = fitted or Encoding(frame.shape[1], labels, levels)
    starts = encoding.starts
    values = np.empty((len(frame), len(encoding.feature_of)), dtype=dtype, order="F")
    ordinary = np.setdiff1d(np.arange(frame.shape[1]), list(special))
    values[:, starts[ordinary]] = frame.iloc[:, ordinary].to_numpy(dtype=dtype)
    for j, column_values in numbers.items():
        values[:, starts[j]] = column_values
    for j in levels:
        indicators = _indicators(frame.iloc[:, j], levels[j], len(encoding.indicated(j)))
        values[:, starts[j] : starts[j] + indicators.shape[1]] = indicators
    return encoding, values


def levels_of(column: pd.Series) -> pd.Index:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Declared levels count even if these rows lack them, as a fold's rows may.
        levels = column.cat.categories
    else:
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind not in ("string", "boolean", "empty"):
            raise TypeError(
                f"Column {column.name!r} holds {kind} values. Convert it to numbers, or to "
                "categories with astype('category'), or drop it."
            )
        levels = pd.Index(column.dropna().unique(), dtype=object).sort_values()
        is_number = np.asarray(pd.notna(pd.to_numeric(levels, errors="coerce")))
        if kind == "string" and 2 * is_number.sum() > len(levels):
            odd = f", beside {first_few(levels[~is_number])}" if not is_number.all() else ""
            raise ValueError(
                f"Column {column.name!r} holds numbers as text{odd}. Convert it with "
                "pandas.to_numeric, or with astype('category') if the numbers are labels."
            )
        if len(levels) > max(_FEW_LEVELS, len(column) // 2):
            raise ValueError(
                f"Column {column.name!r} has {len(levels)} different texts in {len(column)} rows "
                f"({first_few(levels, 3)}). If they name the samples, drop it or make it the "
                "index; to use them as categories, convert it with astype('category')."
            )
    if len(levels) == 0:
        raise ValueError(f"Column {column.name!r} is all NaN; drop it.")
    return levels


def _indicators(column: pd.Series, levels: pd.Index, count: int) -> Floats:
    codes = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
    missing = column.isna().to_numpy()
    if (unseen := (codes < 0) & ~missing).any():
        raise ValueError(
            f"Column {column.name!r} has levels that the fit did not see: "
            f"{first_few(column[unseen].unique())}. Give it a categorical dtype with all its "
            "levels before splitting the rows."
        )
    indicators = codes[:, None] == np.arange(len(levels) - count, len(levels))
    return np.where(missing[:, None], np.nan, indicators)


def _viewable(values: Any) -> Any:
    if sparse.issparse(values):
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        return values
    if values.flags.aligned and values.itemsize in values.strides and min(values.strides) > 0:
        unit_axis = values.strides.index(values.itemsize)
        if values.shape[unit_axis] > 1 or values.flags.forc:
            return values
    return np.array(values, order="F")


def _require_finite(features: Features, name: str) -> None:
    X = features.values
    with np.errstate(over="ignore", invalid="ignore"):
        # One sum is the quickest test, and needs no mask the size of X.
        if np.isfinite((X.data if sparse.issparse(X) else X).sum()):
            return
    if sparse.issparse(X):
        entries = X.tocoo()
        bad = ~np.isfinite(entries.data)
        rows, columns = np.unique(entries.row[bad]), np.unique(entries.col[bad])
    else:
        bad = ~np.isfinite(X)
        rows, columns = np.flatnonzero(bad.any(axis=1)), np.flatnonzero(bad.any(axis=0))
    if len(rows) == 0:
        return
    encoding = features.encoding
    owners = np.unique(encoding.feature_of[columns])
    raise ValueError(
        f"{name} contains NaN or infinity, in columns "
        f"{first_few(owners if encoding.labels is None else encoding.labels[owners])} and rows "
        f"{first_few(rows if features.index is None else features.index[rows])}. Drop them, or "
        "put an imputer before this step in a pipeline."
    )
