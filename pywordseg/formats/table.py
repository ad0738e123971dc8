"""CSV tables."""

import csv
import io
from collections.abc import Iterable, Sequence

from ..data import Lexicon


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@\t\r")) else c for c in row]
        for row in rows
    )
    return out.getvalue()


def format_clusters(lexicon: Lexicon) -> str:
    return format_csv([("cluster", "recording", "start", "end", "speaker"), *lexicon.rows()])
