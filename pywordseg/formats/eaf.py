"""ELAN's .eaf files. pympi is not used: it refuses valid ones, such as those without a schema
location, and has no limits."""

import os
from itertools import count
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..audio import VIDEO_SUFFIXES
from ..errors import InputError
from .document import Document, Interval
from .text import clean_name, reading
from .tiers import interpret, layered

LARGEST_FILE = 256 << 20
DEEPEST_NESTING = 32
MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
DEPENDENT = "dependent"
"""The label of an interval on a dependent tier. No other label is kept."""

Span = tuple[float, float]


class _LimitedBuilder(ElementTree.TreeBuilder):
    depth = 0

    def start(self, tag: str, attrs: dict[str, str]) -> Element:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise ValueError(f"its elements nest deeper than the limit of {DEEPEST_NESTING}")
        return super().start(tag, attrs)

    def end(self, tag: str) -> Element:
        self.depth -= 1
        return super().end(tag)

    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, which ELAN never writes")


def _aligned(tier: Element, slots: dict[str, float]) -> dict[str, Span]:
    """Annotations that meet at a slot without a time share the span of their whole chain."""
    links = {
        (a.attrib["TIME_SLOT_REF1"], a.attrib["TIME_SLOT_REF2"]): a.attrib["ANNOTATION_ID"]
        for a in tier.iter("ALIGNABLE_ANNOTATION")
    }
    onward = {first: (last, name) for (first, last), name in links.items() if first not in slots}
    spans: dict[str, Span] = {}
    for (first, last), name in links.items():
        if first in slots:
            chain = [name]
            while last in onward:
                last, name = onward.pop(last)
                chain.append(name)
            if last in slots:
                spans |= dict.fromkeys(chain, (slots[first], slots[last]))
    return spans


def _read(path: Path, root: Element) -> Document:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError(f"it is a {root.tag} document")
    # The sound file, where there is one, comes before the video.
    media = sorted(
        root.iter("MEDIA_DESCRIPTOR"), key=lambda m: "audio" not in m.get("MIME_TYPE", "")
    )
    urls = [(m.get(key), m) for m in media for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    named = {unquote(url).removeprefix("file:"): m for url, m in urls if url}
    origins = {name: float(m.get("TIME_ORIGIN", 0)) / 1000 for name, m in named.items()}
    document = Document(path, media=list(named), origins=origins)
    slots = {
        slot.attrib["TIME_SLOT_ID"]: int(time) / 1000
        for slot in root.iter("TIME_SLOT")
        if (time := slot.get("TIME_VALUE"))
    }
    spans = {name: span for t in root.iter("TIER") for name, span in _aligned(t, slots).items()}
    parents = {
        a.attrib["ANNOTATION_ID"]: a.get("ANNOTATION_REF") for a in root.iter("REF_ANNOTATION")
    }

    def span_of(name: str | None) -> Span | None:
        for _ in range(DEEPEST_NESTING):
            name = parents.get(name or "", name)
        return spans.get(name or "")

    for tier in root.iter("TIER"):
        name = clean_name(tier.attrib["TIER_ID"])
        speaker = clean_name(tier.get("PARTICIPANT", "")) or interpret(name)[1]
        label = DEPENDENT if tier.get("PARENT_REF") else ""
        own = [span_of(a.get("ANNOTATION_ID")) for a in tier.iterfind("ANNOTATION/*")]
        timed = [span for span in own if span and span[0] <= span[1]]
        document.intervals += [Interval("", *s, label, speaker, name) for s in dict.fromkeys(timed)]
        if len(timed) < len(own) and not label:
            document.warn(f"{len(own) - len(timed)} annotations on '{name}' have no usable times.")
    return document


def read_eaf(path: Path) -> Document:
    """An annotation without times of its own has those of its parent."""
    try:
        with reading(path, LARGEST_FILE):
            parser = ElementTree.XMLParser(target=_LimitedBuilder())
            return _read(path, ElementTree.parse(path, parser).getroot())
    except ElementTree.ParseError as error:
        reason = str(error).split(":")[0]
        raise InputError(f"{path}, line {error.position[0]}: this is not XML: {reason}.") from None
    except (ValueError, LookupError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} cannot be read as an ELAN file: {reason}.") from None


def format_eaf(intervals: list[Interval], media: Path, folder: Path) -> str:
    """`folder` is where the file will lie."""
    root = Element(
        "ANNOTATION_DOCUMENT",
        AUTHOR="pywordseg",
        DATE="1970-01-01T00:00:00Z",
        FORMAT="3.0",
        VERSION="3.0",
    )
    root.set("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
    root.set("xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    # ELAN takes these links as they stand, so they are not percent-encoded.
    relative = os.path.relpath(media.parent.resolve() / media.name, folder.resolve())
    suffix = media.suffix.lower()
    SubElement(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=f"file://{media}",
        MIME_TYPE=MIME_TYPES.get(suffix, "video/*" if suffix in VIDEO_SUFFIXES else "audio/*"),
        RELATIVE_MEDIA_URL=relative if relative.startswith("../") else f"./{relative}",
    )
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(intervals))
    order, numbers, slots = SubElement(root, "TIME_ORDER"), count(1), []
    for name, own in layered(intervals).items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="fragment", TIER_ID=name)
        for interval, number in zip(own, numbers, strict=False):
            first, last = f"ts{2 * number - 1}", f"ts{2 * number}"
            slots += [(interval.start, first), (interval.end, last)]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                TIME_SLOT_REF1=first,
                TIME_SLOT_REF2=last,
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = interval.label
    for seconds, name in sorted(slots, key=lambda slot: slot[0]):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(round(seconds * 1000)))
    SubElement(
        root,
        "LINGUISTIC_TYPE",
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID="fragment",
        TIME_ALIGNABLE="true",
    )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
