"""Transcriber's .trs files."""

from pathlib import Path
from xml.etree.ElementTree import Element

from .document import Document, Interval
from .text import clean_name, parse_span
from .xml import line_of, read_xml


def _stretches(turn: Element, names: dict[str, str]) -> list[Interval]:
    """A Sync starts a stretch, and a Who says which of the turn's speakers the next text is of."""
    speakers = [names.get(key, key) for key in turn.get("speaker", "").split()] or [""]
    times, who = [turn.get("startTime", "")], speakers[0]
    texts: list[dict[str, str]] = [{who: turn.text or ""}]
    for child in turn:
        if child.tag == "Sync":
            times.append(child.get("time", ""))
            texts.append({})
        elif child.tag == "Who":
            who = {str(k): name for k, name in enumerate(speakers, 1)}.get(child.get("nb", ""), who)
        texts[-1][who] = texts[-1].get(who, "") + (child.tail or "")
    # A stretch without text is a pause, unless the turn is only segmented so far.
    only_segmented = "speaker" in turn.attrib and not "".join(turn.itertext()).strip()
    intervals = []
    for start, end, by_speaker in zip(
        times, [*times[1:], turn.get("endTime", "")], texts, strict=True
    ):
        span = parse_span(start, end)
        said = {name: " ".join(text.split()) for name, text in by_speaker.items() if text.strip()}
        intervals += [Interval("", *span, clean_name(text), name) for name, text in said.items()]
        if not said and span[0] < span[1]:
            intervals.append(Interval("", *span, speaker=who, speech=only_segmented))
    return intervals


def read_trs(path: Path) -> Document:
    root = read_xml(path, "Trans")
    names = {each.get("id", ""): clean_name(each.get("name", "")) for each in root.iter("Speaker")}
    untranscribed = set(root.iterfind("Episode/Section[@type='nontrans']/Turn"))

    def parse(turn: Element) -> list[Interval]:
        stretches = _stretches(turn, names)
        return [i._replace(speech=False) for i in stretches] if turn in untranscribed else stretches

    document = Document(path, media=[root.get("audio_filename") or path.stem])
    return document.add(((line_of(turn), turn) for turn in root.iter("Turn")), parse)
