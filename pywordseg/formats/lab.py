""".lab files: HTK's `start end label` in units of 100 ns, alone or gathered in a master label
file, and Festival's `end colour label`."""

import re
from itertools import groupby
from pathlib import Path, PurePosixPath

from .document import Document, Interval
from .phn import read_spans
from .text import NUMBER, BadLine, clean_name, is_number, numbered_lines, parse_span

HTK_RATE = 1e7
_TIMED = re.compile(rf"{NUMBER}\s+{NUMBER}(\s|$)")
# A phone between its contexts, as in a-b+c, and perhaps the number of one of its states.
_IN_CONTEXT = re.compile(r"(?:[^-]+-)?([^-+]+?)(?:\+.*?)?(?:\[(\d+)\])?")
_STATE = re.compile(r"s\d+|.+\[\d+\]")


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
    """Gives each label's centre phone, with its states joined."""
    fields = [[f for f in i.label.split() if not is_number(f)] or [i.label] for i in intervals]
    # HVite -f gives a line for each state, and names the model after its first state.
    by_state = all(_STATE.fullmatch(own[0]) for own in fields) and any(own[1:] for own in fields)
    # Words have hyphens too, but only contexts bring a plus sign.
    in_context = any(re.search(r".\+.|.\[\d+\]$", name) for own in fields for name in own)
    phones: list[Interval] = []
    last_state = 0
    for interval, own in zip(intervals, fields, strict=True):
        name = own[1] if by_state and own[1:] else own[0].partition(" ")[0]
        found = _IN_CONTEXT.fullmatch(name) if in_context else None
        state = int(found[2] or 0) if found else 0
        if phones and (len(own) == 1 if by_state else 0 < last_state < state):
            phones[-1] = phones[-1]._replace(end=interval.end)
        else:
            phones.append(interval._replace(label=found[1] if found else name))
        last_state = state
    return phones


def _master_label_file(path: Path, lines: list[tuple[int, str]]) -> Document:
    """A quoted file name starts each recording's labels, and a full stop ends them."""
    recordings, name = {}, ""
    for number, line in lines:
        if line.startswith('"'):
            name = clean_name(PurePosixPath(line.strip('"')).stem)
        elif line != ".":
            recordings[number] = name
    document = read_spans(path, [line for line in lines if line[0] in recordings], HTK_RATE)
    named = (i._replace(recording=recordings[i.line]) for i in document.intervals)
    by_recording = groupby(named, key=lambda interval: interval.recording)
    document.intervals = [phone for _, own in by_recording for phone in _phones(list(own))]
    return document


def read_lab(path: Path) -> Document:
    lines = numbered_lines(path)
    texts = [line for _, line in lines]
    if texts[:1] == ["#!MLF!#"]:
        return _master_label_file(path, lines[1:])
    if "#" in texts:
        return _festival(path, lines[texts.index("#") + 1 :])
    if not any(map(_TIMED.match, texts)):
        document = Document(path)
        document.warn("this is a transcript without times, so it is not used.")
        return document
    document = read_spans(path, lines, HTK_RATE)
    document.intervals = _phones(document.intervals)
    return document
