from collections.abc import Sequence

from .._types import Floats, Ints
from .core import Matrix, UnitColumns

def judge_logistic(
    X: Floats, is_case: Floats, subjects: Ints, n_threads: int, /
) -> tuple[Floats, float, float, int, int]: ...
def log_odds_auc(log_odds: Floats, is_case: Floats, /) -> float: ...
def feature_aucs(
    X: Matrix, is_case: Floats, members: Floats, covariates: Floats, n_threads: int, /
) -> tuple[Floats, Floats]: ...
def find_representatives(
    units: UnitColumns, thresholds: Sequence[float], most: int, n_threads: int, /
) -> Ints: ...
