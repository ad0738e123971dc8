"""LENA's .its files, whose speakers are voice types."""

from pathlib import Path
from xml.etree.ElementTree import Element

from .document import Document, Interval
from .text import clean_name, parse_span
from .xml import line_of, read_xml

# The key child, other children, women and men, each near the recorder. The other types are faint
# voices, overlaps, television, noise and silence.
NEAR_VOICES = ("CHN", "CXN", "FAN", "MAN")


def _segment(segment: Element) -> list[Interval]:
    start, end = (segment.get(name, "").strip("PTS") for name in ("startTime", "endTime"))
    voice = clean_name(segment.get("spkr", ""))
    return [Interval("", *parse_span(start, end), speaker=voice, speech=voice in NEAR_VOICES)]


def read_its(path: Path) -> Document:
    root = read_xml(path, "ITS")
    child = "".join(each.get("ChildKey") or each.get("id", "") for each in root.iter("Child"))
    document = Document(path, media=[root.get("fileName", path.stem)], family=child)
    return document.add(((line_of(each), each) for each in root.iter("Segment")), _segment)
