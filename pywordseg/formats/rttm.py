"""NIST's RTTM files: `SPEAKER recording channel onset duration <NA> <NA> speaker <NA> <NA>`."""

import re
from pathlib import Path

from .channels import keep_varying_channels, parse_channel
from .document import Document, Interval
from .text import NUMBER, BadLine, clean_name, numbered_lines, parse_onset_and_length

_OTHER_TYPES = re.compile(
    r";;|#|(SEGMENT|NO_?RT_METADATA|NOSCORE|LEXEME|NON-|SPKR-INFO)|[A-Z/]{2,6}\s"
)
# Diarisers write a file's name as it is, spaces and all.
_TURN = re.compile(
    rf"SPEAKER (.+?) (\S+) (\S+) (\S+) <NA> \S+ (.+?)(?: <NA>.*|(?: {NUMBER}){{0,2}})"
)


def _parse(line: str) -> list[Interval]:
    fields = line.split()
    if fields[0] != "SPEAKER" and _OTHER_TYPES.match(line):
        return []
    if len(fields) > 10 and (turn := _TURN.fullmatch(" ".join(fields[:40]))):
        recording, channel, onset, length, speaker = turn.groups()
    elif fields[0] == "SPEAKER" and len(fields) >= 8:
        recording, channel, onset, length, speaker = *fields[1:5], fields[7]
    else:
        raise BadLine("expected 'SPEAKER recording channel onset duration <NA> <NA> speaker'.")
    return [
        Interval(
            clean_name(recording),
            *parse_onset_and_length(onset, length),
            speaker="" if speaker == "<NA>" else clean_name(speaker),
            channel=parse_channel(channel),
        )
    ]


def read_rttm(path: Path) -> Document:
    return keep_varying_channels(Document(path).add(numbered_lines(path), _parse))
