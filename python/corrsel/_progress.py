"""The progress bar."""

import sys
from typing import Any

from tqdm import tqdm

from ._options import check_choice


def progress_bar(progress: Any, total: int, name: str, unit: str) -> tqdm:
    """With "auto", a bar that appears after a second, and only in a terminal or notebook."""
    if isinstance(progress, bool):
        return tqdm(total=total, desc=name, unit=unit, disable=not progress)
    check_choice("progress", progress, ("auto",), "True or False")
    watched = "ipykernel" in sys.modules or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())
    return tqdm(total=total, desc=name, unit=unit, disable=not watched, delay=1, leave=False)
