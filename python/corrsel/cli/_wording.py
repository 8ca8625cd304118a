"""Rewords the estimators' errors and warnings, so that they name the command's own options."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ._catalogue import OPTIONS

_SHARED = {
    "keep": "--keep",
    "groups": "--groups",
    "family": "--family",
    "random_state": "--seed",
    "n_jobs": "--threads",
}
# A quoted text is the user's, and stays as it is.
_PARTS = re.compile(
    r"""(?<![\w=])(?:'[^']*'|"[^"]*")"""
    r"""|(?<![\w.(-])(?P<name>\w+)(?:='(?P<text>\w+)'|(?P<equals>=))?"""
)
_VERB = re.compile(r" (must|has|was|is|needs|takes|applies|as a)\b")


@contextmanager
def reworded(methods: Iterable[str]) -> Iterator[None]:
    """Reword what these methods raise or warn of."""
    methods = set(methods)
    flags = {o.parameter: f"--{o.flag}" for o in OPTIONS if methods & set(o.methods)}
    flags |= _SHARED
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except ValueError as error:
            raise ValueError(reword(str(error), flags)) from error
    for one in caught:
        warnings.warn(reword(str(one.message), flags), one.category, stacklevel=1)


def reword(message: str, flags: dict[str, str]) -> str:
    """With `--flag value` for each `parameter=value`."""

    def replace(part: re.Match[str]) -> str:
        name = part["name"]
        if name not in flags:
            return part[0]
        if part["text"] or part["equals"]:
            return f"{flags[name]} {part['text'] or ''}"
        # Names such as "threshold" and "case" are ordinary words too.
        before = message[: part.start()]
        is_subject = _VERB.match(message, part.end()) and not re.search(
            r"\b(the|an?) $", before, re.I
        )
        return flags[name] if "_" in name or is_subject else name

    return _PARTS.sub(replace, message)
