"""CSV and TSV tables, those of ChildProject and Whisper among them, and ZeroSpeech's .vad lists."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ..data import Lexicon
from ..errors import InputError
from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_span, read_text

FORMULA_STARTS = tuple("=+-@\t\r")
HEADER_LINES = 30
SHORTEST_MILLISECONDS = 100
ALIASES = {
    "recording": (
        "recording", "file", "filename", "file_id", "f_id", "recording_id", "recording_filename"
    ),
    "start": ("start", "onset", "begin", "start_time", "segment_onset"),
    "end": ("end", "offset", "stop", "end_time", "segment_offset"),
    "label": ("label", "text", "transcription", "word", "phone"),
}  # fmt: skip
# ChildProject has a voice type where it has no speaker, and NA where a stretch is no voice.
VOICE_COLUMNS, MISSING = ("speaker_id", "speaker_type"), ("", "NA")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED_WITH_FRACTION = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?!\1)[.,]\d+")


class TableHeader(NamedTuple):
    place: int
    delimiter: str
    columns: list[str]
    """Their names here."""
    given: list[str]
    """Their names in the file."""


def format_csv(rows: Iterable[Sequence[object]], guard: str = "'") -> str:
    """Text that a spreadsheet would run as a formula gets the guard in front."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [guard + c if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in row]
        for row in rows
    )
    return out.getvalue()


def format_spreadsheet(rows: Iterable[Sequence[object]]) -> str:
    """Without the byte-order mark, Excel garbles every label that is not ASCII."""
    text = format_csv(rows)
    return text if text.isascii() else "\ufeff" + text


def format_clusters(lexicon: Lexicon) -> str:
    return format_csv([("cluster", "recording", "start", "end", "speaker"), *lexicon.rows()])


def find_header(lines: Iterable[str]) -> TableHeader | None:
    """Finds the line that names a start and an end."""
    for place, line in enumerate(islice(lines, HEADER_LINES)):
        for delimiter in ",;\t":
            given = [
                name.strip().strip('"').casefold().removesuffix(" (s)")
                for name in line.split(delimiter)
            ]
            columns = given.copy()
            for name, aliases in ALIASES.items():
                if alias := next((alias for alias in aliases if alias in given), None):
                    columns[given.index(alias)] = name
            if "start" in columns and "end" in columns:
                return TableHeader(place, delimiter, columns, given)
    return None


def _rows(
    path: Path, lines: io.StringIO, header: TableHeader
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields the numbered rows under the header, by column."""
    above, delimiter, columns, _ = header
    quoting: Any = csv.QUOTE_NONE if _is_whisper(header) else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", quoting=quoting
    )

    def unguarded(cell: str) -> str:
        return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell

    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                row = dict(zip(columns, map(unguarded, cells), strict=False))
                extra = "".join(cells[len(columns) :]).strip()
                yield above + 1 + reader.line_num, row | ({"...": extra} if extra else {})
    except csv.Error as error:
        raise InputError(f"{error}.", path, above + 1 + reader.line_num) from None


def _is_whisper(header: TableHeader) -> bool:
    return header.given == ["start", "end", "text"] and header.delimiter == "\t"


def _thousands_mark(times: list[str], delimiter: str) -> tuple[str, bool]:
    """Gives the mark that may group thousands, as in 1,203, and whether it certainly does."""
    for time in times:
        if found := _GROUPED_WITH_FRACTION.fullmatch(time):
            return found[1], True
    decimal = {m for time in times if not _GROUPED.fullmatch(time) for m in ".," if m in time}
    if decimal:
        return "".join({".", ","} - decimal), True
    unusual = "." if delimiter == ";" else ","
    return unusual if any(time.isdecimal() and int(time) for time in times) else "", False


def _read_rows(path: Path, header: TableHeader, rows: list[tuple[int, dict[str, str]]]) -> Document:
    times = [row.get(name, "").strip() for _, row in rows for name in ("start", "end")]
    child_project = "segment_onset" in header.given
    # Whisper's tables count milliseconds, and do not say so.
    is_whole = "text" in header.given and all(map(str.isdecimal, times))
    lengths = [int(b) - int(a) for a, b in zip(times[::2], times[1::2], strict=True) if is_whole]
    milliseconds = child_project or median(lengths or [0]) >= SHORTEST_MILLISECONDS
    mark, certain = _thousands_mark(times, header.delimiter)
    certain |= child_project
    mark = mark or ("," if child_project else "")

    def number(text: str) -> str:
        if found := _GROUPED_WITH_FRACTION.fullmatch(text) or _GROUPED.fullmatch(text):
            if found[1] == mark and not certain:
                raise BadLine(
                    f"'{text}' could be {text.replace(mark, '')} or {text.replace(',', '.')}. "
                    "Save the times without thousands separators, or all with decimals."
                )
            return text.replace(mark, "") if found[1] == mark else text
        return text

    def parse(row: dict[str, str]) -> list[Interval]:
        if "..." in row:
            raise BadLine("there are more cells than the header has. Quote any that holds a comma.")
        recording, start, end, label = (clean_name(row.get(name, "")) for name in ALIASES)
        if not (start and end and (recording or "recording" not in header.columns)):
            raise BadLine("expected a recording, a start and an end.")
        if not (channel := row.get("channel", "").strip() or "0").isdecimal():
            raise BadLine(f"the channel, '{channel}', is not a number.")
        span = parse_span(number(start), number(end), 1000 if milliseconds else 1)
        voices = [row[name] for name in VOICE_COLUMNS if row.get(name, "") not in MISSING]
        speaker = clean_name(row.get("speaker") or "".join(voices[:1]))
        speech = bool(voices) or not (child_project and "speaker_type" in header.columns)
        return [Interval(recording, *span, label, speaker, "", int(channel), speech)]

    # ChildProject names a file by its recording and the range that it covers.
    media = [re.sub(r"_\d+_\d+$", "", path.stem)] if child_project else []
    return Document(path, media=media).add(rows, parse)


def read_children(path: Path) -> dict[str, str]:
    """Gives each recording's child by the recording's stem, if ChildProject's table of them is
    there."""
    rows = csv.DictReader(io.StringIO(read_text(path))) if path.is_file() else ()
    return {Path(r.get("recording_filename") or "").stem: r.get("child_id") or "" for r in rows}


def parse_listed(line: str) -> list[Interval]:
    """A line of `recording start end`, or of `start end` in one recording's own list."""
    *recording, start, end = ["", *line.rsplit(None if len(line.split()) > 1 else ",", 2)]
    if not start:
        raise BadLine("expected 'recording start end'.")
    return [Interval(clean_name("".join(recording)), *parse_span(start, end))]


def read_table(path: Path) -> Document:
    """A table without a recording column is about the recording of its own name."""
    lines = io.StringIO(read_text(path))
    if header := find_header(lines):
        return _read_rows(path, header, list(_rows(path, lines, header)))
    if path.suffix.lower() in (".csv", ".tsv"):
        raise InputError("this has no header that names the columns start and end.", path)
    return Document(path).add(numbered_lines(path), parse_listed)
