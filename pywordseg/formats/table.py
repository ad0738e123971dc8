"""CSV and TSV tables, and ZeroSpeech's .vad lists."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from ..data import Lexicon
from ..errors import InputError
from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_span, read_text

FORMULA_STARTS = tuple("=+-@\t\r")
HEADER_LINES = 30
ALIASES = {
    "recording": ("recording", "file", "filename", "file_id", "f_id", "recording_id"),
    "start": ("start", "onset", "begin", "start_time"),
    "end": ("end", "offset", "stop", "end_time"),
}


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in row]
        for row in rows
    )
    return out.getvalue()


def format_spreadsheet(rows: Iterable[Sequence[object]]) -> str:
    """Without the byte-order mark, Excel garbles every label that is not ASCII."""
    text = format_csv(rows)
    return text if text.isascii() else "\ufeff" + text


def format_clusters(lexicon: Lexicon) -> str:
    return format_csv([("cluster", "recording", "start", "end", "speaker"), *lexicon.rows()])


def find_header(lines: Iterable[str]) -> tuple[int, str, list[str]] | None:
    """The line that names a recording, a start and an end: its place, delimiter and columns."""
    for place, line in enumerate(islice(lines, HEADER_LINES)):
        for delimiter in ",;\t":
            columns = [name.strip().strip('"').casefold() for name in line.split(delimiter)]
            for name, aliases in ALIASES.items():
                if alias := next((alias for alias in aliases if alias in columns), None):
                    columns[columns.index(alias)] = name
            if ALIASES.keys() <= set(columns):
                return place, delimiter, columns
    return None


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]] | None:
    """The numbered rows under the header, by column. None if there is no header."""
    lines = io.StringIO(read_text(path))
    if not (header := find_header(lines)):
        return None
    above, delimiter, columns = header
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")

    def unguarded(cell: str) -> str:
        return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    row = dict(zip(columns, map(unguarded, cells), strict=False))
                    extra = "".join(cells[len(columns) :]).strip()
                    yield above + 1 + reader.line_num, row | ({"...": extra} if extra else {})
        except csv.Error as error:
            raise InputError(f"{path}, line {above + 1 + reader.line_num}: {error}.") from None

    return rows()


def parse_row(row: dict[str, str]) -> list[Interval]:
    if "..." in row:
        raise BadLine("there are more cells than the header has. Quote any that holds a comma.")
    recording, start, end = (row.get(name, "").strip() for name in ALIASES)
    if not (recording and start and end):
        raise BadLine("expected a recording, a start and an end.")
    if not (channel := row.get("channel", "").strip() or "0").isdecimal():
        raise BadLine(f"the channel, '{channel}', is not a number.")
    label, speaker = (clean_name(row.get(name, "")) for name in ("label", "speaker"))
    span = parse_span(start, end)
    return [Interval(clean_name(recording), *span, label, speaker, channel=int(channel))]


def parse_listed(line: str) -> list[Interval]:
    """A line of `recording start end`, or of `start end` in one recording's own list."""
    *recording, start, end = ["", *line.rsplit(None if len(line.split()) > 1 else ",", 2)]
    if not start:
        raise BadLine("expected 'recording start end'.")
    return [Interval(clean_name("".join(recording)), *parse_span(start, end))]


def read_table(path: Path) -> Document:
    if (rows := read_rows(path)) is not None:
        return Document(path).add(rows, parse_row)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise InputError(f"{path} has no header that names the columns recording, start and end.")
    return Document(path).add(numbered_lines(path), parse_listed)
