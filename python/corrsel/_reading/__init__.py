"""From a file to a study: `rows` splits it, `grid` finds its header and numbers, `columns` says
what each column holds, `roles` and `features` sort them, and `table` joins these steps."""

from .table import Table, read_table

__all__ = ["Table", "read_table"]
