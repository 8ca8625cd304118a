"""Feature selection for few samples and many correlated features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Loaded at once, so that threadpoolctl finds OpenMP before the first fit.
from ._native import SIMD as simd

if TYPE_CHECKING:
    from . import metrics, plots, simulate
    from ._best_subset import BestSubset
    from ._cox import CoxElasticNet
    from ._dnetpro import DNetPRO
    from ._evaluation import Evaluation, evaluate
    from ._inference import infer
    from ._linear_models import ElasticNet, Lasso, LogisticElasticNet, PoissonElasticNet, Ridge
    from ._lpocv import lpocv_auc
    from ._multivarsel import MultiVarSel
    from ._pair_scores import pair_scores
    from ._path import Path, enet_path
    from ._reading import Table, read_table
    from ._sample_size import sample_size_curve
    from ._selectboost import SelectBoost
    from ._spike_slab import SpikeSlab
    from ._stability import StabilitySelection
    from ._tsm import TSM
    from ._whitening import Whitening, compare_whitenings, fit_whitening, whitening_test

__version__ = "0.1.0"

# Names load on first use, because importing scikit-learn takes about a second.
_HOMES = {
    "BestSubset": "_best_subset",
    "CoxElasticNet": "_cox",
    "DNetPRO": "_dnetpro",
    "ElasticNet": "_linear_models",
    "Evaluation": "_evaluation",
    "Lasso": "_linear_models",
    "LogisticElasticNet": "_linear_models",
    "MultiVarSel": "_multivarsel",
    "Path": "_path",
    "PoissonElasticNet": "_linear_models",
    "Ridge": "_linear_models",
    "SelectBoost": "_selectboost",
    "SpikeSlab": "_spike_slab",
    "StabilitySelection": "_stability",
    "TSM": "_tsm",
    "Table": "_reading",
    "Whitening": "_whitening",
    "compare_whitenings": "_whitening",
    "enet_path": "_path",
    "evaluate": "_evaluation",
    "fit_whitening": "_whitening",
    "infer": "_inference",
    "lpocv_auc": "_lpocv",
    "pair_scores": "_pair_scores",
    "read_table": "_reading",
    "sample_size_curve": "_sample_size",
    "whitening_test": "_whitening",
}

__all__ = [
    "TSM",
    "BestSubset",
    "CoxElasticNet",
    "DNetPRO",
    "ElasticNet",
    "Evaluation",
    "Lasso",
    "LogisticElasticNet",
    "MultiVarSel",
    "Path",
    "PoissonElasticNet",
    "Ridge",
    "SelectBoost",
    "SpikeSlab",
    "StabilitySelection",
    "Table",
    "Whitening",
    "compare_whitenings",
    "enet_path",
    "evaluate",
    "fit_whitening",
    "infer",
    "lpocv_auc",
    "metrics",
    "pair_scores",
    "plots",
    "read_table",
    "sample_size_curve",
    "simd",
    "simulate",
    "whitening_test",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
