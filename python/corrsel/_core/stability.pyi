from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._types import Ints, Mask
from .core import UnitColumns
from .linear import Model

def fit_halves(
    units: UnitColumns,
    model: Model,
    seed: int,
    sides: Mask,
    n_picks: int,
    first_to_enter: bool,
    feature_of: Ints,
    memory_budget: float,
    n_threads: int,
    progress: Callable[[int], object] | None,
    first_split: int = 0,
) -> tuple[Ints, NDArray[np.int32], int]: ...
