"""A file's rows as a rectangle with named columns, and a sample in each row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._options import first_few
from .._types import Floats, Mask
from .numerals import find_decimal, parse_row
from .rows import GAP, Rows, read_rows

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass
class Log:
    """What was left out, as (kind, name, reason), and what was decided for the user."""

    left_out: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Grid:
    """Samples by columns, whichever way the file has them."""

    file: str
    # The file's own header and rows, with their line numbers.
    header: list[str]
    rows: list[str]
    lines: list[int]
    turned: bool
    # A column without a name has "".
    names: list[str]
    # NaN where a cell is missing or is a word.
    numbers: Floats
    is_word: Mask
    categorical: list[str]

    def text(self, column: int) -> list[str]:
        if self.turned:
            cells = (self.rows[column - 1].split(GAP) if column else self.header)[1:]
        elif column < 10:
            cells = [row.split(GAP, column + 1)[column] for row in self.rows]
        else:
            spans = self._gaps[:, column : column + 2].tolist()
            cells = [row[a + 1 : b] for row, (a, b) in zip(self.rows, spans, strict=True)]
        return [tidy(cell) for cell in cells]

    @cached_property
    def _gaps(self) -> NDArray[np.int32]:
        """Where each row's cells end, so that thousands of text columns need only one pass."""
        gaps = np.empty((len(self.rows), len(self.names) + 1), dtype=np.int32)
        for ends, row in zip(gaps, self.rows, strict=True):
            letters = np.frombuffer(f"{GAP}{row}{GAP}".encode("utf-32-le"), dtype="<u4")
            ends[:] = np.flatnonzero(letters == ord(GAP)) - 1
        return gaps

    def row_name(self, row: int) -> str:
        return self.header[row + 1] if self.turned else f"line {self.lines[row]}"

    def cell(self, row: int, column: int) -> str:
        """Where a cell is in the file, for a message."""
        if self.turned:
            line = self.lines[column - 1]
            return (
                f"{self.file}, line {line} ({self.names[column]!r}), column {self.row_name(row)!r}"
            )
        return f"{self.file}, line {self.lines[row]}, column {self.names[column]!r}"


def tidy(cell: str) -> str:
    return " ".join(cell.split())


def read_grid(
    path: Path, sheet: str | None, encoding: str | None, decimal: str | None, turned: bool, log: Log
) -> Grid:
    source = read_rows(path, sheet, encoding)
    log.notes += source.notes
    header, body = _header_and_body(source, path.name, log)
    mark = (
        decimal if decimal and source.delimiter else find_decimal(body, source.delimiter, path.name)
    )
    if mark == "," and not decimal:
        log.notes.append(f"{path.name} was read with decimal commas.")
    rows = list(body.values())
    numbers = np.empty((len(rows), len(header)))
    is_word = np.zeros(numbers.shape, dtype=bool)
    for i, row in enumerate(rows):
        numbers[i], words = parse_row(row, mark)
        if words:
            is_word[i, words] = True
    # Spreadsheets leave empty columns around a table.
    blank = np.array([not name for name in header])
    blank[blank] = (np.isnan(numbers[:, blank]) & ~is_word[:, blank]).all(axis=0)
    if margin := int(blank.argmin()):
        header, rows = header[margin:], [row.split(GAP, margin)[margin] for row in rows]
        numbers, is_word = numbers[:, margin:], is_word[:, margin:]
    names = header
    if turned:
        # The header becomes a first column, of the samples' names.
        names = ["", *(tidy(row.partition(GAP)[0]) for row in rows)]
        numbers = np.c_[np.full(len(header) - 1, np.nan), numbers[:, 1:].T]
        is_word = np.c_[np.ones(len(header) - 1, dtype=bool), is_word[:, 1:].T]
    names = _distinct(names, log)
    return Grid(
        path.name, header, rows, list(body), turned, names, numbers, is_word, source.categorical
    )


def _filled(row: str) -> int:
    return sum(bool(cell.strip()) for cell in row.split(GAP))


def _header_and_body(source: Rows, file: str, log: Log) -> tuple[list[str], dict[int, str]]:
    by_line = source.by_line
    lines = list(by_line)
    start = _header_position(list(by_line.values()))
    for line in lines[:start]:
        log.left_out.append(("line", f"{file}, line {line}", "above the header"))
    header_row = by_line[lines[start]]
    header = [tidy(cell) for cell in header_row.split(GAP)]
    body = {line: by_line[line] for line in lines[start + 1 :]}
    while len(header) > 2 and body and GAP not in body[last := next(reversed(body))].rstrip():
        log.left_out.append(("line", f"{file}, line {last}", "a lone cell below the table"))
        del body[last]
    if not body:
        raise ValueError(f"{file} has no rows below its header, line {lines[start]}.")
    if _has_row_names(header, list(body.values()), source.delimiter):
        header.insert(0, "")
        log.notes.append(f"{file}'s header is one cell short, so each row starts with its name.")
    named = max(k for k, name in enumerate(header) if name) + 1
    for line, row in list(body.items()):
        width = row.count(GAP) + 1
        if row == header_row:
            reason = "repeats the header"
        elif row[:20].partition(GAP)[0].strip().lower() in _TOTALS and line >= lines[-3:][0]:
            reason = "a total or mean of other rows"
        elif width < named or (width > len(header) and row.rstrip().count(GAP) >= len(header)):
            raise ValueError(
                f"{file}, line {line} has {width} cells, but the header (line {lines[start]}) has "
                f"{len(header)}. Look for a stray delimiter or decimal comma, or a file cut short."
            )
        else:
            if width != len(header):
                body[line] = GAP.join((row.split(GAP) + [""] * len(header))[: len(header)])
            continue
        log.left_out.append(("line", f"{file}, line {line}", reason))
        del body[line]
    return header, body


def _has_row_names(header: list[str], rows: list[str], delimiter: str | None) -> bool:
    """R's write.table gives the row names no header cell."""
    used = Counter(row.rstrip().count(GAP) for row in rows).most_common(1)[0][0]
    # One column of decimal commas between commas also makes each row a cell too long.
    is_doubtful = delimiter == "," and not any("." in row for row in rows)
    return used == len(header) and bool(header[-1]) and not is_doubtful


def _header_position(rows: list[str]) -> int:
    """The first row that is about as full as the table, or a fuller row of words just after it."""
    width = int(np.median([_filled(row) for row in rows[len(rows) // 2 :][:3]]))
    for k, row in enumerate(rows):
        filled = _filled(row)
        # Of two columns, the first may have no name.
        if filled > width / 2 or (width == 2 and row.startswith(GAP)):
            after = rows[k + 1 : k + 3]
            is_title = (
                len(after) == 2
                and (row.startswith("#") or filled < width)
                and _filled(after[0]) > filled - row.startswith("#")
                and not _has_number(after[0])
                and _has_number(after[1])
            )
            if not is_title:
                return k
    return 0


def _has_number(row: str) -> bool:
    return any(np.isfinite(parse_row(row[:2000].replace(",", "."), ".")[0]))


def _distinct(names: list[str], log: Log) -> list[str]:
    """A repeated name becomes "name (2)", "name (3)" and so on."""
    taken, distinct, renamed = set(names), [], []
    counts: Counter[str] = Counter()
    if len(taken) == len(names):
        return names
    for name in names:
        counts[name] += 1
        if name and counts[name] > 1:
            while (new := f"{name} ({counts[name]})") in taken:
                counts[name] += 1
            taken.add(name := new)
            renamed.append(name)
        distinct.append(name)
    if renamed:
        log.notes.append(f"Repeated names were numbered ({len(renamed)}): {first_few(renamed)}.")
    return distinct


def find_column(grids: Iterable[Grid], wanted: str, option: str) -> tuple[Grid, int]:
    """The first file with this column, by its exact name or else in any case."""
    grids, wanted = list(grids), tidy(str(wanted))
    for spelling in (str, str.casefold):
        for grid in grids:
            found = [j for j, name in enumerate(grid.names) if spelling(name) == spelling(wanted)]
            if len(found) == 1:
                return grid, found[0]
    names = {name.casefold(): name for grid in grids for name in grid.names if name}
    if near := get_close_matches(wanted.casefold(), names):
        hint = f"Did you mean {first_few(names[name] for name in near)}?"
    else:
        hint = f"The columns are {first_few(islice(names.values(), 9), 8)}."
        if not grids[-1].turned and wanted in grids[-1].text(0):
            hint = "A row has that name; give --features-in-rows."
    files = " or ".join(grid.file for grid in grids)
    raise ValueError(f"{option}: there is no column {wanted!r} in {files}. {hint}")
