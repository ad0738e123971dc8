"""The JSON of Whisper, WhisperX and whisper.cpp. Their TSV is read as a table."""

import json
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from .document import Document, Interval
from .text import BadLine, clean_name, parse_span, read_text

_SIGNATURE = re.compile(r'"(segments|transcription)"\s*:\s*\[\s*\{')


def is_whisper(head: str) -> bool:
    """Whisper puts the whole text before the segments, so they may lie past the head."""
    return bool(_SIGNATURE.search(head)) or bool(re.fullmatch(r'\{\s*"text": "[^}]*', head))


def _segment(segment: Any) -> list[Interval]:
    try:
        if "offsets" in segment:
            span = parse_span(str(segment["offsets"]["from"]), str(segment["offsets"]["to"]), 1000)
        else:
            span = parse_span(str(segment["start"]), str(segment["end"]))
        text, speaker = (clean_name(str(segment.get(key) or "")) for key in ("text", "speaker"))
    except KeyError, TypeError:
        raise BadLine("a segment lacks its start or its end.") from None
    return [Interval("", *span, text, speaker)]


def read_whisper(path: Path) -> Document:
    try:
        stored = json.loads(read_text(path))
        segments = list(stored["segments"] if "segments" in stored else stored["transcription"])
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError("this is not Whisper's JSON: it has no list of segments.", path) from None
    return Document(path).add(((0, segment) for segment in segments), _segment)
