"""Which cells are numbers, under a decimal point or a decimal comma."""

import re
from collections.abc import Mapping
from contextlib import suppress
from math import nan

import numpy as np

from .._types import Floats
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
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
# Characters at each end of a row.
_MARGIN = 300
_COMMA = re.compile(r",\d")


def find_decimal(by_line: Mapping[int, str], delimiter: str | None, name: str) -> str:
    """The decimal mark of these rows. Raises if they can be read both ways."""
    with_commas = {line: row for line, row in by_line.items() if _COMMA.search(row)}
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


def parse_row(row: str, decimal: str) -> tuple[Floats, list[int]]:
    """The row's numbers, NaN where there is none, and the positions of its words."""
    # A wide row's words are mostly near its ends, and NumPy reads the rest much faster.
    start, end = row.find(GAP, _MARGIN), row.rfind(GAP, 0, -_MARGIN)
    if 0 < start < end - _MARGIN:
        with suppress(ValueError):
            plain = _for_python(row[start + 1 : end], decimal)
            middle = np.loadtxt([plain], delimiter=GAP, comments=None, ndmin=1)
            first, early = _parse_cells(row[:start], decimal)
            last, late = _parse_cells(row[end + 1 :], decimal)
            return np.r_[first, middle, last], early + [len(first) + len(middle) + k for k in late]
    numbers, words = _parse_cells(row, decimal)
    return np.fromiter(numbers, np.float64, len(numbers)), words


def _for_python(row: str, decimal: str) -> str:
    # Python would read the label 1_2 as twelve.
    plain = row.replace("_", "?")
    return plain.replace(".", "?").replace(",", ".") if decimal == "," else plain


def _parse_cells(row: str, decimal: str) -> tuple[list[float], list[int]]:
    remaining = map(float, _for_python(row, decimal).split(GAP))
    numbers: list[float] = []
    words: list[int] = []
    cells: list[str] = []
    while True:
        try:
            numbers.extend(remaining)
            return numbers, words
        except ValueError:
            # The list keeps what it got, and the iterator resumes after the cell that failed.
            at = len(numbers)
            cells = cells or row.split(GAP)
            number = _parse_cell(cells[at].strip(), decimal)
            if number is None:
                words.append(at)
            numbers.append(nan if number is None else number)


def _parse_cell(cell: str, decimal: str) -> float | None:
    if cell.lower() in MISSING:
        return nan
    cell = cell.replace("\u2212", "-")
    if _GROUPED[decimal].fullmatch(cell):
        cell = re.sub(f"[{_OTHER[decimal]}{_GROUPING}]", "", cell)
    if re.fullmatch(rf"[-+]?\d+([{decimal}]\d*)?([eE][-+]?\d+)?", cell):
        return float(cell.replace(",", "."))
    return None
