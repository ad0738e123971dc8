"""ZeroSpeech's .phn and .wrd files: lines of `recording start end label`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .text import Interval, clean_name, parse_span, read_text

# Both the recording and the label may hold spaces, so the last two numbers in a row are the times.
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = re.compile(rf"(.*\S)\s+({_NUMBER})\s+({_NUMBER})\s+(\S.*)")
_UNLABELLED = re.compile(rf"(.*\S)\s+({_NUMBER})\s+({_NUMBER})()")


def read_phn(path: Path) -> Iterator[Interval]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) != 4:
            found = _LINE.fullmatch(line.strip()) or _UNLABELLED.fullmatch(line.strip())
            if not found:
                raise InputError(f"{path}, line {number}: expected 'recording start end label'.")
            fields = list(found.groups())
        start, end = parse_span(fields[1], fields[2], path, number)
        yield Interval(clean_name(fields[0]), start, end, clean_name(fields[3]))
