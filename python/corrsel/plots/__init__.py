"""Pictures of fitted models. Each takes the axes to draw on, or makes them, and returns them."""

from ._dnetpro import pair_boundary, signature_network
from ._linear import cv_curve, path
from ._multivarsel import frequency_map, residual_autocorrelation, selected_responses
from ._selectboost import confidence, frequencies, scores_by_level
from ._tsm import auc_by_threshold, roc

__all__ = [
    "auc_by_threshold",
    "confidence",
    "cv_curve",
    "frequencies",
    "frequency_map",
    "pair_boundary",
    "path",
    "residual_autocorrelation",
    "roc",
    "scores_by_level",
    "selected_responses",
    "signature_network",
]
