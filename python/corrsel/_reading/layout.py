"""Finds the table among a file's rows: its header, and what stands above and below it."""

from collections import Counter

import numpy as np

from .log import Log
from .numerals import parse_rows
from .rows import GAP, Rows

TOTAL = "a total or mean of other rows"
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


def tidy(cell: str) -> str:
    return " ".join(cell.split())


def is_total(first_cell: str) -> bool:
    return first_cell.strip().lower() in _TOTALS


def header_and_body(source: Rows, file: str, log: Log) -> tuple[list[str], dict[int, str]]:
    """The names, and by line the rows of data, each with as many cells."""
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
        elif line >= lines[-3:][0] and is_total(row.partition(GAP)[0]):
            reason = TOTAL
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
    start = row[:2000].replace(",", ".")
    return bool(np.isfinite(parse_rows([start], start.count(GAP) + 1)[0]).any())


def _filled(row: str) -> int:
    return sum(bool(cell.strip()) for cell in row.split(GAP))
