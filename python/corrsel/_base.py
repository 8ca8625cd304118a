"""What all estimators, and all selectors, share."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._features import Encoding, Features, as_frame, read_features
from ._types import Floats, Mask


class Estimator(BaseEstimator):
    """Reads X at `fit`, and holds later inputs to the same columns."""

    __metadata_request__fit: ClassVar = {"groups": True}

    _encoding: Encoding
    _kept: Mask

    def _start_fit(self, X: Any, keep: Any = None) -> Features:
        """Forget any earlier fit, read X, and set `_encoding` and the mask `_kept`."""
        for name in [
            name for name in vars(self) if name.endswith("_") and not name.startswith("_")
        ]:
            delattr(self, name)
        features = read_features(X)
        validate_data(self, X, skip_check_array=True)
        self._encoding = features.encoding
        self._kept = features.encoding.find(keep)
        return features

    def _check_columns(self, X: Any) -> None:
        check_is_fitted(self)
        # Any other shape gets a clearer message from read_features.
        if len(X.shape if hasattr(X, "shape") else np.asarray(X).shape) == 2:
            validate_data(self, X, skip_check_array=True, reset=False)

    def _read_fitted(self, X: Any) -> Features:
        self._check_columns(X)
        return read_features(X, self._encoding)

    def __sklearn_is_fitted__(self) -> bool:
        # Set last, so that a fit that failed or was interrupted does not pass for one.
        return hasattr(self, "scores_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags


class Selector(SelectorMixin):
    """Mix in before `Estimator`. `fit` sets `_selected`, by feature, and last of all `scores_`."""

    _encoding: Encoding
    _kept: Mask
    _selected: Mask
    scores_: Floats

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self._selected | self._kept

    def transform(self, X: ArrayLike) -> Any:
        """Reduce X to the selected and kept features, as they were given."""
        frame = as_frame(X)
        if frame is None or not self._encoding_has_text():
            return super().transform(X)
        # scikit-learn would first force text and numbers into one array.
        self._check_columns(X)
        return frame.iloc[:, self.get_support()]

    def _encoding_has_text(self) -> bool:
        check_is_fitted(self)
        return bool(self._encoding.levels)

    def _summary_columns(self) -> dict[str, NDArray[Any]]:
        """The method's own columns, by feature."""
        return {}

    def summary(self) -> pd.DataFrame:
        """A table of the features, best first. Covariates in `keep` are not ranked."""
        check_is_fitted(self)
        table = pd.DataFrame(
            {"score": self.scores_, "selected": self._selected, **self._summary_columns()},
            index=pd.Index(self._encoding.feature_names, name="feature"),
        )
        order = np.lexsort((~self._selected, -self.scores_))
        return table.iloc[order[~self._kept[order]]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
