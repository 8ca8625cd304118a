"""Print corrsel's speed, memory and selection quality beside its peers, as a Markdown table.

Each module in suites/ has a function `rows()`. Everything runs on one thread unless a row says not.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

SUITES = sorted(file.stem for file in Path(__file__).with_name("suites").glob("[a-z]*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}")
    wanted = parser.parse_args().suites or SUITES
    if unknown := set(wanted) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    # Before NumPy loads, and inherited by peers in other processes.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from harness import Absent

    absent = set()
    for suite in wanted:
        print(f"\n## {suite}\n\n| measure | result | target | detail |\n|---|---|---|---|")
        for row in import_module(f"suites.{suite}").rows():
            if isinstance(row, Absent):
                absent.add(row.name)
                continue
            bounds = [f"≥ {row.at_least:g}"] if row.at_least is not None else []
            bounds += [f"≤ {row.at_most:g}"] if row.at_most is not None else []
            missed = (row.at_least is not None and not row.value >= row.at_least) or (
                row.at_most is not None and not row.value <= row.at_most
            )
            value = f"{row.value:,.0f}" if abs(row.value) >= 999.5 else f"{row.value:.3g}"
            target = ", ".join(bounds) + " **missed**" * missed
            print(
                f"| {row.name} | {f'{value} {row.unit}'.strip()} | {target} | {row.detail} |",
                flush=True,
            )
    if absent:
        print(f"\nNot found, and so not compared: {', '.join(sorted(absent))}.")


if __name__ == "__main__":
    main()
