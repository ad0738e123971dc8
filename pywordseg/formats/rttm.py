"""NIST's RTTM files: `SPEAKER recording channel onset duration <NA> <NA> speaker <NA> <NA>`."""

import re
from collections import defaultdict
from pathlib import Path

from .document import Document, Interval
from .phn import NUMBER
from .text import BadLine, clean_name, numbered_lines, parse_onset_and_length

VOICE_TYPES = frozenset({"FEM", "MAL", "KCHI", "CHI", "OCH", "SPEECH"})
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
            channel=int(channel) if channel.isdecimal() else 0,
        )
    ]


def read_rttm(path: Path) -> Document:
    document = Document(path).add(numbered_lines(path), _parse)
    channels: dict[str, set[int]] = defaultdict(set)
    for turn in document.intervals:
        channels[turn.recording].add(turn.channel)
    # Most tools write 1, or 0, whatever they heard. It counts only where it varies.
    document.intervals = [
        turn._replace(channel=turn.channel + (0 in own) if len(own) > 1 else 0)
        for turn in document.intervals
        for own in [channels[turn.recording]]
    ]
    document.roles = all(turn.speaker in VOICE_TYPES for turn in document.intervals)
    return document
