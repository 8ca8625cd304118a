"""Measures jobs on one input, and keeps the records in a file of JSON lines."""

import json
import sys
import tempfile
import warnings
from pathlib import Path

from survey.calls import measure, prepare
from survey.inputs import INPUTS, Variables
from survey.jobs import JOBS

# Job and input -> seconds, peak and added MB, warnings, and the peers' seconds.
Records = dict[tuple[str, str], dict]


def read_records(file: Path) -> Records:
    """A later line replaces an earlier one."""
    lines = file.read_text().splitlines() if file.exists() else []
    return {(r["job"], r["input"]): r for r in map(json.loads, lines)}


def run_input(input_name: str, job_names: list[str], with_peers: bool, file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        variables = Variables(INPUTS[input_name], Path(folder))
        for name in job_names:
            job, record = JOBS[name], {"job": name, "input": input_name, "peers": {}}
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    record |= measure(prepare(job.code, job.setup, variables))
                except ValueError as error:
                    record["refused"] = str(error)
                record["warnings"] = sorted({w.category.__name__ for w in caught})
                for peer in job.peers if with_peers else ():
                    try:
                        record["peers"][peer.name] = peer.time(variables)
                    except (RuntimeError, EOFError) as error:
                        record["peer_error"] = str(error)
            with file.open("a") as lines:
                print(json.dumps(record), file=lines)
            outcome = record.get("refused") or f"{record['seconds']:.3g} s"
            print(f"{input_name}: {name}: {outcome}", file=sys.stderr)
