"""NIST's CTM files: `recording channel start duration label [confidence]`."""

from pathlib import Path

from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_onset_and_length


def _parse(line: str) -> list[Interval]:
    if line.startswith((";;", "#")):
        return []
    fields = line.split()
    if len(fields) < 5:
        raise BadLine("expected 'recording channel start duration label'.")
    span = parse_onset_and_length(fields[2], fields[3])
    return [Interval(clean_name(fields[0]), *span, clean_name(fields[4]))]


def read_ctm(path: Path) -> Document:
    return Document(path).add(numbered_lines(path), _parse)
