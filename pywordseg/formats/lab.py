""".lab files: HTK's `start end label` in units of 100 ns, and Festival's `end colour label`."""

import re
from pathlib import Path

from .document import Document, Interval
from .phn import NUMBER, read_spans
from .text import BadLine, clean_name, numbered_lines, parse_span

HTK_RATE = 1e7
_TIMED = re.compile(rf"{NUMBER}\s+{NUMBER}(\s|$)")
# A full-context label or a triphone, and perhaps the number of one of the phone's states.
_IN_CONTEXT = re.compile(r"[^-]+-([^+]+)\+.*?(?:\[(\d+)\])?")


def _festival(path: Path, lines: list[tuple[int, str]]) -> Document:
    now = "0"

    def parse(line: str) -> list[Interval]:
        nonlocal now
        fields = line.split()
        if len(fields) < 2:
            raise BadLine("expected 'end colour label'.")
        span, now = parse_span(now, fields[0]), fields[0]
        return [Interval("", *span, clean_name("".join(fields[2:3])))]

    return Document(path).add(lines, parse)


def _phones(intervals: list[Interval]) -> list[Interval]:
    """Each label's centre phone, with its states joined."""
    phones: list[Interval] = []
    last_state = 0
    for interval in intervals:
        found = _IN_CONTEXT.fullmatch(interval.label)
        state = int(found[2] or 0) if found else 0
        if 0 < last_state < state:
            phones[-1] = phones[-1]._replace(end=interval.end)
        else:
            phones.append(interval._replace(label=found[1]) if found else interval)
        last_state = state
    return phones


def read_lab(path: Path) -> Document:
    lines = numbered_lines(path)
    texts = [line for _, line in lines]
    if "#" in texts:
        return _festival(path, lines[texts.index("#") + 1 :])
    if not any(map(_TIMED.match, texts)):
        document = Document(path)
        document.warn("this is a transcript without times, so it is not used.")
        return document
    document = read_spans(path, lines, HTK_RATE)
    document.intervals = _phones(document.intervals)
    return document
