"""The account of a reading."""

from dataclasses import dataclass, field


@dataclass
class Log:
    """What was left out, as (kind, name, reason), and what was decided for the user."""

    left_out: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
