"""Audacity's label tracks: `start end label`, parted by tabs."""

import re
from collections.abc import Iterable
from pathlib import Path

from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_span

_LABEL = re.compile(r"\s*\d+[.,]\d+\t\d+[.,]\d+(\t[^\t]*)?(\n|$)")


def is_label_track(head: str) -> bool:
    return bool(_LABEL.match(head.replace("\r", "").partition("\n")[0]))


def _parse(line: str) -> list[Interval]:
    if line.startswith("\\"):
        return []  # This is the frequency range of the label above.
    fields = line.split("\t", 2)
    if len(fields) < 2:
        raise BadLine("expected 'start end label', parted by tabs.")
    start, end = parse_span(fields[0], fields[1])
    return [Interval("", start, end, clean_name("".join(fields[2:])))] if start < end else []


def read_labels(path: Path) -> Document:
    """Point labels are left out."""
    return Document(path).add(numbered_lines(path), _parse)


def format_labels(intervals: Iterable[Interval]) -> str:
    return "".join(f"{i.start:.3f}\t{i.end:.3f}\t{i.label}\n" for i in intervals)
