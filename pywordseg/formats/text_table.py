"""Tables of untimed text: a recording, perhaps a start and an end, and columns of text."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from .document import Document, Interval
from .kaldi import TO_THE_END
from .table import ALIASES, HEADER_LINES
from .text import BadLine, clean_name, parse_span, read_text

OTHER_COLUMNS = ("speaker", "speaker_id", "channel", "id", "duration", "")


def read_text_table(path: Path) -> Document:
    """Each column of text is a tier. A row without times is about its whole recording."""
    text, named = (
        read_text(path),
        re.compile(rf'(?i)(^|[\t,;])\W*({"|".join(ALIASES["recording"])})"? *([\t,;]|$)'),
    )
    lines = text.split("\n", HEADER_LINES)
    above = next((k for k, line in enumerate(lines[:HEADER_LINES]) if named.search(line)), 0)
    first, text = lines[above], "\n".join(lines[above:])
    delimiter = max("\t,;", key=first.count)
    # A tab-separated sentence may open a quotation and not close it.
    is_plain = delimiter == "\t" and '""' not in text and '"' not in first
    quoting: Any = csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=quoting)
    try:
        given = [name.strip().casefold() for name in next(reader, [])]
        rows = [(above + reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise InputError(f"{error}.", path, above + reader.line_num) from None
    roles = {alias: name for name in ("recording", "start", "end") for alias in ALIASES[name]}
    columns = [roles.get(name, name) for name in given]
    tiers = [name for name in columns if name not in (*roles, *OTHER_COLUMNS)]
    if "recording" not in columns or not tiers:
        raise InputError("expected a header with 'recording' and a column of text.", path, 1)

    def parse(cells: list[str]) -> list[Interval]:
        if "".join(cells[len(columns) :]).strip():
            raise BadLine("there are more cells than the header has. Quote any that holds a comma.")
        row = {n: clean_name(" ".join(c.split())) for n, c in zip(columns, cells, strict=False)}
        if not row.get("recording"):
            raise BadLine("expected a recording.")
        times = row.get("start", ""), row.get("end", "")
        span = parse_span(*times) if any(times) else (0.0, TO_THE_END)
        return [Interval(row["recording"], *span, row[t], tier=t) for t in tiers if row.get(t)]

    return Document(path).add(rows, parse)
