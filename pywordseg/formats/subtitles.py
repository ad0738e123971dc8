"""SubRip (.srt) and WebVTT (.vtt) subtitles. Subtitle libraries drop a cue with a bad time in
silence, and the names of voices with it."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from ..errors import InputError
from .document import Document, Interval
from .text import BadLine, clean_name, parse_span, read_text

_TIMING = re.compile(r"(\S+)\s*-->\s*(\S+).*")
# WebVTT's voice span, or the prefix that WhisperX writes.
_VOICE = re.compile(r"<v(?:\.\S*)? ([^>]+)>|\[(SPEAKER_\d+)\]:")


def _cues(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each cue's timing line and the lines of its text."""
    lines = [line.strip() for line in text.split("\n")] + [""]
    for place, line in enumerate(lines):
        if "-->" in line:
            yield place + 1, lines[place : lines.index("", place)]


def _parse(lines: list[str]) -> list[Interval]:
    if not (timing := _TIMING.fullmatch(lines[0])):
        raise BadLine("expected 'start --> end'.")
    text = " ".join(lines[1:])
    speaker = voice[1] or voice[2] if (voice := _VOICE.match(text)) else ""
    label = unescape(re.sub(r"<[^<>]*>", "", _VOICE.sub("", text)))
    return [Interval("", *parse_span(timing[1], timing[2]), clean_name(label), clean_name(speaker))]


def read_subtitles(path: Path) -> Document:
    text = read_text(path)
    if "-->" not in text and text.strip() and not text.startswith("WEBVTT"):
        raise InputError("these are not subtitles: no line has 'start --> end'.", path)
    return Document(path).add(_cues(text), _parse)
