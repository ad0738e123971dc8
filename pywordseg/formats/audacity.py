"""Audacity's label tracks: `start end label`, parted by tabs."""

import re
from collections.abc import Iterable
from pathlib import Path

from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_span

_LABEL = re.compile(r'"?\d+([.,]\d+)?"?\t"?\d+([.,]\d+)?"?(\t[^\t]*)?\t?|\\\t.*')


def is_label_track(head: str) -> bool:
    lines = [line for line in head.splitlines()[:20] if line.strip()]
    return 2 * sum(bool(_LABEL.fullmatch(line)) for line in lines) > len(lines)


def _parse(line: str) -> list[Interval]:
    if line.startswith("\\"):
        return []  # This is the frequency range of the label above.
    fields = [field.strip('"') for field in line.split("\t", 2)]
    if len(fields) < 2:
        raise BadLine("expected 'start end label', parted by tabs.")
    start, end = parse_span(fields[0], fields[1])
    return [Interval("", start, end, clean_name("".join(fields[2:])))] if start < end else []


def read_labels(path: Path) -> Document:
    """Point labels are left out."""
    return Document(path).add(numbered_lines(path), _parse)


def format_labels(intervals: Iterable[Interval]) -> str:
    return "".join(f"{i.start:.3f}\t{i.end:.3f}\t{i.label}\n" for i in intervals)
