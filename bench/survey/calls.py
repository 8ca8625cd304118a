"""Turns a line of code into something to time, and measures it."""

import ctypes
import gc
import io
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np

import corrsel as cs
from harness import best_time, command, megabytes, reset_peak_memory
from survey.inputs import Variables


def prepare(code: str, setup: str, variables: Variables) -> Callable[[], None]:
    """Runs the setup, and makes every variable that the code names."""
    call, before = compile(code, "<call>", "eval"), compile(setup, "<setup>", "exec")
    scope = {name: getattr(cs, name) for name in cs.__all__} | {"np": np, "command": command}
    for name in {*call.co_names, *before.co_names} - set(scope):
        if hasattr(Variables, name) or name in vars(variables):
            scope[name] = getattr(variables, name)
    exec(before, scope)

    def run() -> None:
        if isinstance(result := eval(call, scope), plt.Axes):
            # Most of a plot's cost is in drawing it.
            result.figure.savefig(io.BytesIO(), format="png")
            plt.close(result.figure)

    return run


def time_call(call: Callable[[], None]) -> float:
    """The best of several runs, or the only one if it is slow."""
    first = best_time(call, budget=0, least=1)[0]
    return first if first > 0.7 else min(first, best_time(call, budget=0.1, least=1)[0])


def measure(call: Callable[[], None]) -> dict[str, float]:
    """Seconds, the process's peak MB, and how many of those the call added (Linux with glibc)."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    reset_peak_memory()
    before, seconds = megabytes("VmRSS"), time_call(call)
    return {"seconds": seconds, "peak": megabytes("VmHWM"), "added": megabytes("VmHWM") - before}
