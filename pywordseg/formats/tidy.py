"""Tidy tables, as CSV or as data frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import OptionError
from .table import format_spreadsheet

if TYPE_CHECKING:
    import pandas

_DTYPES = {str: "string", int: "Int64", float: "float64"}


@dataclass(frozen=True, repr=False)
class Table:
    """Named, typed columns, and a row for each observation. A missing value is None."""

    columns: Mapping[str, type]
    rows: Sequence[Sequence[Any]]

    def __repr__(self) -> str:
        return f"<Table of {len(self.rows)} rows: {', '.join(self.columns)}>"

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_csv(self) -> str:
        return format_spreadsheet([list(self.columns), *self.rows])

    def to_pandas(self) -> "pandas.DataFrame":
        """Ids stay text, and counts stay whole numbers where some are missing."""
        try:
            import pandas
        except ImportError:
            raise OptionError("to_pandas() needs pandas: pip install pandas") from None
        frame = pandas.DataFrame(list(self.rows), columns=list(self.columns), dtype=object)
        return frame.astype({name: _DTYPES[kind] for name, kind in self.columns.items()})
