"""What all plots share. Users' names are drawn as plain text, never as mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._options import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FAINT = "0.8"
MOST_CURVES = 500
_LONGEST_NAME = 32


def axes_or_new(ax: Axes | None, height: float = 4.2) -> Axes:
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(7, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shorten(name: Any) -> str:
    text = str(name)
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def name_legend(ax: Axes, handles: Sequence[Any], names: Sequence[Any]) -> None:
    """A legend beside the axes, where it hides nothing."""
    if not len(handles):
        return
    legend = ax.legend(
        handles,
        [" "] * len(handles),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
    )
    # Set afterwards, because a legend drops labels that start with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shorten(name), parse_math=False)


def faint_lines(ax: Axes, x: Any, curves: Any) -> None:
    """Many curves as one artist, which stays quick with thousands."""
    collections = import_extra("matplotlib.collections", "plot")
    segments = np.stack(np.broadcast_arrays(x, curves), axis=-1)
    ax.add_collection(collections.LineCollection(segments, colors=FAINT, linewidths=0.6, zorder=1))
    ax.autoscale_view()


def say_empty(ax: Axes, text: str = "No feature was selected") -> None:
    ax.text(0.5, 0.6, text, transform=ax.transAxes, ha="center", color="0.4")
