""".phn and .wrd files. ZeroSpeech's lines are `recording start end label` in seconds, and TIMIT's
are `start end label` in samples."""

from pathlib import Path

from .document import Document, Interval
from .text import BadLine, clean_name, is_number, numbered_lines, parse_span

# Sample counts are read at this rate, until their recording says otherwise.
TIMIT_RATE = 16_000


def _zerospeech(line: str) -> list[Interval]:
    fields = line.split()
    # Both the recording and the label may hold spaces, so the times are looked for from the end.
    places = [1] if len(fields) == 4 else [*range(len(fields) - 3, 0, -1), len(fields) - 2]
    for k in places:
        if len(fields) == 4 or (k > 0 and is_number(fields[k]) and is_number(fields[k + 1])):
            recording, label = (clean_name(" ".join(f)) for f in (fields[:k], fields[k + 2 :]))
            return [Interval(recording, *parse_span(fields[k], fields[k + 1]), label)]
    raise BadLine("expected 'recording start end label'.")


def read_spans(path: Path, lines: list[tuple[int, str]], per_second: float) -> Document:
    """Reads lines of `start end label`. Times are counts, or seconds if any has a fraction. Each
    label keeps the fields that follow it."""
    rows = [(number, line.split()) for number, line in lines]
    whole = not any("." in field or "," in field for _, row in rows for field in row[:2])

    def parse(row: list[str]) -> list[Interval]:
        if len(row) < 2:
            raise BadLine("expected 'start end label'.")
        span = parse_span(row[0], row[1], per_second if whole else 1)
        return [Interval("", *span, clean_name(" ".join(row[2:])))]

    return Document(path, in_samples=whole and per_second == TIMIT_RATE).add(rows, parse)


def read_phn(path: Path) -> Document:
    lines = numbered_lines(path)
    sample = [line.split() for _, line in lines[:20]]
    timit = [len(row) == 3 and is_number(row[0]) and not is_number(row[2]) for row in sample]
    if 2 * sum(map(bool, timit)) > len(sample):
        return read_spans(path, lines, TIMIT_RATE)
    return Document(path).add(lines, _zerospeech)
