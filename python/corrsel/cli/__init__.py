"""The command line. Parsing imports nothing heavy, so that `--help` answers at once."""

import io
import os
import sys
from collections.abc import Sequence

from ._arguments import parse


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console may lack a letter in some name.
            stream.reconfigure(errors="backslashreplace")
    arguments = parse(argv)
    try:
        from ._commands import run

        print(run(arguments), flush=True)
    except BrokenPipeError:
        # The files are written; a reader such as `head` has only stopped listening.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("corrsel: interrupted", file=sys.stderr)
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        message = " ".join(str(error).split()) or type(error).__name__
        print(f"corrsel: error: {message}", file=sys.stderr)
        return 1
    return 0
