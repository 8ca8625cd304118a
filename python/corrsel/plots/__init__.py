"""Pictures of fitted models. Each takes the axes to draw on, or makes them, and returns them."""

from ._linear import cv_curve, path
from ._multivarsel import frequency_map, residual_autocorrelation, selected_responses
from ._selectboost import confidence, frequencies, scores_by_level

__all__ = [
    "confidence",
    "cv_curve",
    "frequencies",
    "frequency_map",
    "path",
    "residual_autocorrelation",
    "scores_by_level",
    "selected_responses",
]
