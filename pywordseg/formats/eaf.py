"""ELAN's .eaf files. pympi is not used: it refuses valid ones, such as those without a schema
location, and has no limits."""

import os
import re
from collections.abc import Iterable
from itertools import accumulate, count
from operator import itemgetter
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..errors import InputError, Problem, counted
from .document import Document, Interval, TierHeader
from .text import BadLine, clean_name, parse_span, parse_time
from .tiers import EXPORTED, layered
from .xml import DEEPEST_NESTING, line_of, read_xml

Span = tuple[str, str]
"""Two times in milliseconds, as they are written."""


def _aligned(tier: Element, slots: dict[str, str]) -> dict[str, Span]:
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
    # The sound file, where there is one, comes before the video.
    media = sorted(
        root.iter("MEDIA_DESCRIPTOR"), key=lambda m: "audio" not in m.get("MIME_TYPE", "")
    )
    urls = [(m.get(key), m) for m in media for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    named = {unquote(url).removeprefix("file:"): m for url, m in urls if url}
    origins = {name: parse_time(m.get("TIME_ORIGIN", "0"), 1000) for name, m in named.items()}
    document = Document(path, media=list(named), origins=origins)
    slots = {
        slot.attrib["TIME_SLOT_ID"]: time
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
        name, untimed = clean_name(tier.attrib["TIER_ID"]), 0
        header = TierHeader(*(clean_name(tier.get(k, "")) for k in ("PARTICIPANT", "PARENT_REF")))
        document.tiers[name] = header
        by_span: dict[tuple[float, float], Interval] = {}
        for annotation in tier.iterfind("ANNOTATION/*"):
            if not (times := span_of(annotation.get("ANNOTATION_ID"))):
                untimed += 1
                continue
            line, text = line_of(annotation), annotation.findtext("ANNOTATION_VALUE", "")
            try:
                span = parse_span(*times, 1000)
            except BadLine as error:
                document.problems.append(Problem(str(error), path, line, error=not header.parent))
                continue
            # The parts of a subdivision without times make one interval.
            text = f"{by_span[span].label} {text}" if span in by_span else text
            label = clean_name(" ".join(text.split()))
            by_span[span] = Interval("", *span, label, tier=name, line=line)
        document.intervals += by_span.values()
        if untimed and not header.parent:
            document.warn(f"'{name}' has {counted(untimed, 'annotation')} without times.")
    return document


def read_eaf(path: Path) -> Document:
    """An annotation without times of its own has those of its parent."""
    try:
        return _read(path, read_xml(path, "ANNOTATION_DOCUMENT"))
    except (BadLine, KeyError) as error:
        reason = f"{error} is missing." if isinstance(error, KeyError) else error
        raise InputError(f"this cannot be read as an ELAN file: {reason}", path) from None


def _link(media: Path, folder: Path) -> str:
    """Gives a relative link. One that climbs past the user's own folders would spell out the whole
    path, so the name alone stands in for it, and ELAN asks where the file is."""
    media, folder = media.parent.resolve() / media.name, folder.resolve()
    shared = next((parent for parent in media.parents if folder.is_relative_to(parent)), None)
    if shared is None or shared == shared.parent or shared in Path.home().parents:
        return f"./{media.name}"
    relative = Path(os.path.relpath(media, folder)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def format_eaf(intervals: list[Interval], media: Path, mime_type: str, folder: Path) -> str:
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
    link = _link(media, folder)
    SubElement(
        header, "MEDIA_DESCRIPTOR", MEDIA_URL=link, MIME_TYPE=mime_type, RELATIVE_MEDIA_URL=link
    )
    SubElement(root, "TIME_ORDER")
    _add_tiers(root, intervals)
    return _format(root)


def with_eaf_tiers(path: Path, intervals: list[Interval], folder: Path) -> bytes:
    """Gives the file with tiers added. Its relative links still hold from the folder."""
    root = read_xml(path, "ANNOTATION_DOCUMENT", verbatim=True)
    if root.find("HEADER") is None or root.find("TIME_ORDER") is None:
        raise InputError("this cannot be read as an ELAN file: its header is missing.", path)
    for element in root.iterfind("HEADER/*"):
        for key in {"RELATIVE_MEDIA_URL", "RELATIVE_LINK_URL"} & element.attrib.keys():
            if (linked := path.parent / element.attrib[key].removeprefix("file:")).is_file():
                element.set(key, _link(linked, folder))
    _add_tiers(root, intervals)
    return _format(root).encode()


def _last_number(names: Iterable[str | None]) -> int:
    return max((int(n) for name in names for n in re.findall(r"\d{1,15}$", name or "")), default=0)


def _add_tiers(root: Element, intervals: list[Interval]) -> None:
    header, order = next(root.iter("HEADER")), next(root.iter("TIME_ORDER"))
    if (last_used := header.find("PROPERTY[@NAME='lastUsedAnnotationId']")) is None:
        last_used = SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId")
    used = _last_number([last_used.text, *(each.get("ANNOTATION_ID") for each in root.iter())])
    last_used.text, numbers = str(used + len(intervals)), count(used + 1)
    slot_numbers, slots = count(_last_number(s.get("TIME_SLOT_ID") for s in order) + 1), []
    # The schema wants the tiers together, after the times and before their types.
    place = max(k for k, child in enumerate(root, 1) if child.tag in ("TIME_ORDER", "TIER"))
    if root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{EXPORTED}']") is None:
        kind = {"GRAPHIC_REFERENCES": "false", "LINGUISTIC_TYPE_ID": EXPORTED}
        root.insert(place, Element("LINGUISTIC_TYPE", kind, TIME_ALIGNABLE="true"))
    taken = [tier.get("TIER_ID", "") for tier in root.iter("TIER")]
    for k, (name, own) in enumerate(layered(intervals, taken).items()):
        root.insert(place + k, tier := Element("TIER", LINGUISTIC_TYPE_REF=EXPORTED, TIER_ID=name))
        for interval in own:
            first, last = f"ts{next(slot_numbers)}", f"ts{next(slot_numbers)}"
            slots += [(round(interval.start * 1000), first), (round(interval.end * 1000), last)]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{next(numbers)}",
                TIME_SLOT_REF1=first,
                TIME_SLOT_REF2=last,
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = interval.label
    # ELAN places a slot without a time by its neighbours, so the user's keep their order.
    times = accumulate((float(slot.get("TIME_VALUE") or 0) for slot in order), max)
    ours = [(t, Element("TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(t))) for t, name in slots]
    order[:] = [s for _, s in sorted([*zip(times, order, strict=True), *ours], key=itemgetter(0))]


def _format(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
