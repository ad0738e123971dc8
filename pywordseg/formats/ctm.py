"""NIST's CTM files: `recording channel start duration label [confidence]`."""

from collections.abc import Iterator
from pathlib import Path

from .channels import keep_varying_channels, parse_channel
from .document import Document, Interval
from .text import BadLine, clean_name, numbered_lines, parse_onset_and_length


def _first_alternatives(lines: list[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Yields the fields of each line, less comments and all but the first of any alternatives."""
    skipping = False
    for number, line in lines:
        fields = line.split()
        if (tag := "".join(fields[4:5]).upper()) in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            skipping = tag == "<ALT>"
        elif not (skipping or line.startswith((";;", "#"))):
            yield number, fields


def _parse(fields: list[str]) -> list[Interval]:
    if len(fields) < 5:
        raise BadLine("expected 'recording channel start duration label'.")
    span, channel = parse_onset_and_length(fields[2], fields[3]), parse_channel(fields[1])
    return [Interval(clean_name(fields[0]), *span, clean_name(fields[4]), channel=channel)]


def read_ctm(path: Path) -> Document:
    document = Document(path).add(_first_alternatives(numbered_lines(path)), _parse)
    return keep_varying_channels(document)
