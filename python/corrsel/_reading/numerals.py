"""Which cells are numbers, under a decimal point or a decimal comma."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np

from .._types import Floats, Mask
from .rows import GAP

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "#nv"}
    | {"#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# Among numbers these mean missing; among labels they may be labels.
MISSING_NUMBER = MISSING | {
    "-",
    "--",
    ".",
    "?",
    "none",
    "missing",
    "n.a.",
    "nd",
    "n.d.",
    "<lod",
    "<loq",
}

_OTHER = {".": ",", ",": "."}
_GROUPING = " '\u2019\xa0\u202f"


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|{GAP}) *([-+]?(?:{pattern})) *(?={GAP}|$)")


# 1,234 may be a thousand or about one. 0,234, 1,23, 1.234,5 and 1.234.567 can be read one way only.
_EITHER = {mark: _cell(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in _OTHER}
_CERTAIN = {
    mark: _cell(
        rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}} *(?:{GAP}|$))\d*[{mark}]\d+(?:[eE][-+]?\d+)?"
        rf"|\d{{1,3}}(?:[{other}{_GROUPING}]\d{{3}})+[{mark}]\d+|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}}"
    )
    for mark, other in _OTHER.items()
}
_GROUPED = re.compile(rf"[-+]?[1-9]\d{{0,2}}([,{_GROUPING}]\d{{3}})+(\.\d*)?")
# Cells that NumPy reads in one call.
_BATCH = 250_000
_COMMA = re.compile(r",\d")


def find_decimal(by_line: Mapping[int, str], delimiter: str | None, name: str) -> str:
    """The decimal mark of these rows. Raises if they can be read both ways."""
    with_commas = {line: row for line, row in by_line.items() if "," in row and _COMMA.search(row)}
    if delimiter is None or not (with_commas or delimiter == ";"):
        return "."
    votes = dict.fromkeys(_OTHER, 0)
    for row in (with_commas | dict(by_line)).values():
        for mark in votes:
            votes[mark] += len(_CERTAIN[mark].findall(row))
        if max(votes.values()) > 1000:
            break
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    for line, row in by_line.items():
        for mark in ",." if delimiter == ";" else ",":
            if found := _EITHER[mark].search(row):
                raise ValueError(
                    f"{name}, line {line}: {found[1]!r} may have decimals or a thousands "
                    "separator. Say which mark is decimal, with --decimal , or --decimal ."
                )
    return "."


def parse_rows(rows: list[str], width: int, has_commas: bool = False) -> tuple[Floats, Mask]:
    """The cells' numbers, NaN where there is none, and which cells are words."""
    numbers = np.empty((len(rows), width))
    is_word = np.zeros(numbers.shape, dtype=bool)
    # The first row shows which columns hold words. A batch with others teaches the next.
    wordy = np.zeros(width, dtype=bool)
    starts = [0, *range(1, len(rows), max(_BATCH // max(width, 1), 1))]
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
        batch = [_swap_marks(row) if has_commas else row for row in rows[start:stop]]
        is_due = start > 0 and width > 1
        if not (is_due and _parse_batch(batch, wordy, numbers[start:stop], is_word[start:stop])):
            for i, row in enumerate(batch, start):
                numbers[i], is_word[i] = parse_row(row)
            wordy |= is_word[start:stop].any(axis=0)
    return numbers, is_word


def parse_row(row: str) -> tuple[Floats, Mask]:
    """The same for one row, with decimal points."""
    cells = row.split(GAP)
    # Python would read the label 1_2 as twelve.
    remaining = map(float, row.replace("_", "?").split(GAP) if "_" in row else cells)
    numbers: list[float] = []
    is_word = np.zeros(len(cells), dtype=bool)
    while len(numbers) < len(cells):
        try:
            numbers.extend(remaining)
        except ValueError:
            # The list keeps what it got, and the iterator resumes after the cell that failed.
            number = _parse_cell(cells[len(numbers)])
            is_word[len(numbers)] = number is None
            numbers.append(nan if number is None else number)
    return np.fromiter(numbers, np.float64, len(numbers)), is_word


def _parse_batch(rows: list[str], wordy: Mask, numbers: Floats, is_word: Mask) -> bool:
    """Fill `numbers` and `is_word`, if only the `wordy` columns hold more than plain numbers."""
    flags: list[bool] = []

    def convert(cell: str) -> float:
        flags.append((number := _parse_cell(cell)) is None)
        return nan if number is None else number

    converters: dict[int | str, Any] = dict.fromkeys(np.flatnonzero(wordy).tolist(), convert)
    for lines in (rows, map(_spell_gaps, rows)):
        flags.clear()
        with suppress(ValueError):
            parsed = np.loadtxt(
                lines, delimiter=GAP, comments=None, converters=converters, ndmin=2, encoding=None
            )
            if parsed.shape == numbers.shape:
                numbers[:], is_word[:, wordy] = parsed, np.reshape(flags, (len(rows), -1))
                return True
    return False


def _swap_marks(row: str) -> str:
    return row.replace(".", "\0").replace(",", ".").replace("\0", ",")


def _spell_gaps(row: str) -> str:
    """With the commonest spellings of a missing value as NumPy reads them."""
    row = f"{GAP}{row}{GAP}"
    # Twice, because neighbours share a delimiter.
    for gap in 2 * (f"{GAP}{GAP}", f"{GAP}NA{GAP}"):
        row = row.replace(gap, f"{GAP}nan{GAP}")
    return row[1:-1]


@lru_cache(maxsize=4096)
def _parse_cell(cell: str) -> float | None:
    """None for a word."""
    cell = cell.strip().replace("\u2212", "-")
    if cell.lower() in MISSING:
        return nan
    if _GROUPED.fullmatch(cell):
        cell = re.sub(f"[,{_GROUPING}]", "", cell)
    with suppress(ValueError):
        return float(cell.replace("_", "?"))
    return None
