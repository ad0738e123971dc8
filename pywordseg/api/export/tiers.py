"""A file for each recording: for Praat, ELAN or Audacity."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...audio.decode import VIDEO_SUFFIXES
from ...audio.praat_clock import praat_clock
from ...corpus import annotation_files
from ...corpus.files import absolute
from ...corpus.placement import Placement
from ...data import Recording
from ...errors import InputError, OutputError, some, warn
from ...formats.audacity import format_labels
from ...formats.class_file import format_class_file, lexicon_of
from ...formats.document import Interval
from ...formats.eaf import format_eaf, with_eaf_tiers
from ...formats.textgrid import format_textgrid, with_textgrid_tiers
from ...parallel.context import Context
from ...results import clips
from ...results.reviewed import Reviewed
from ...results.round_trip import encode_record, record_name
from .names import distinct, safe_name

MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
SUFFIXES = {"textgrid": ".TextGrid", "eaf": ".eaf", "audacity": ".txt"}


def _intervals(source: Reviewed) -> dict[str, list[Interval]]:
    intervals = defaultdict(list)
    for cluster, recording, start, end, _ in source.lexicon.rows():
        intervals[recording].append(Interval(recording, start, end, source.name(cluster)))
    return intervals


def _shifted(intervals: list[Interval], shift: float, last: float) -> list[Interval]:
    moved = ((i, max(i.start + shift, 0), min(i.end + shift, last)) for i in intervals)
    return [i._replace(start=round(a, 6), end=round(b, 6)) for i, a, b in moved if a < b]


def _textgrid(intervals: list[Interval], recording: Recording) -> str:
    delay, duration = praat_clock(recording)
    return format_textgrid(_shifted(intervals, delay, duration) if delay else intervals, duration)


def new_files(
    source: Reviewed, form: str, folder: Path, audio: Sequence[Path]
) -> Iterator[tuple[str, str]]:
    recordings, intervals = source.run.corpus.recordings, _intervals(source)
    # An .eaf links to its audio, and a TextGrid for an MP3 is timed by Praat's decoding of it.
    needed = [
        k
        for k, r in enumerate(recordings)
        if form == "eaf" or (form == "textgrid" and r.path and r.path.suffix.lower() == ".mp3")
    ]
    files = clips.locate(source.run, needed, audio, Context())
    stems = ("/".join(map(safe_name, r.id.split("/"))) for r in recordings)
    about = {}
    for k, stem in enumerate(distinct(stems)):
        about[stem + SUFFIXES[form]] = recordings[k].id
        name, own = stem + SUFFIXES[form], sorted(intervals[recordings[k].id])
        if form == "textgrid":
            yield name, _textgrid(own, recordings[k]._replace(path=files.get(k)))
        elif form == "eaf":
            suffix = files[k].suffix.lower()
            kind = MIME_TYPES.get(suffix, "video/*" if suffix in VIDEO_SUFFIXES else "audio/*")
            yield name, format_eaf(own, files[k], kind, (folder / name).parent)
        else:
            yield name, format_labels(own)
    if form != "audacity":
        yield record_name(SUFFIXES[form]), encode_record(source, about).decode()


def copies(source: Reviewed, form: str, into: Path, folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yields each of the user's files that is about a recording of the run, with tiers added."""
    if not (into := absolute(into)).exists():
        raise InputError(f"{into} does not exist.")
    top, run, intervals = into if into.is_dir() else into.parent, source.run, _intervals(source)
    if top.resolve() == folder.resolve():
        raise OutputError(f"The copies would replace the files in {top}. Choose another --out.")
    is_below = absolute(folder).is_relative_to(top)
    placement = Placement(run.corpus.recordings, run.record["options"].get("offset", {}))
    strays, about = [], {}
    for path, kind, depth in annotation_files.given([into]):
        if path.suffix.lower() != SUFFIXES[form].lower() or (
            is_below and path.is_relative_to(absolute(folder))
        ):
            continue
        document = kind.reader(path)
        document.intervals = []
        if not (placed := placement.place(document, depth, not into.is_dir()).intervals):
            strays.append(path.name)
            continue
        recording = run.corpus.recordings[next(iter(placed))]
        last = document.praat_end or math.inf
        own = _shifted(intervals[recording.id], -placement.shift(document, recording), last)
        about[name := path.relative_to(top).as_posix()] = recording.id
        if form == "eaf":
            yield name, with_eaf_tiers(path, own, (folder / name).parent)
        else:
            yield name, with_textgrid_tiers(path, own)
    if not about:
        raise InputError(f"{into} has no {SUFFIXES[form]} file about a recording of this run.")
    yield record_name(SUFFIXES[form]), encode_record(source, about)
    if strays:
        warn(f"These files are about no recording of this run, and are not copied: {some(strays)}.")


def timed_word_files(words: Sequence[Interval]) -> Iterator[tuple[str, bytes]]:
    """Yields a class file, with the commonest label first, and a TextGrid for each recording."""
    by_recording = defaultdict(list)
    for word in words:
        by_recording[word.recording].append(word)
    ranks = {
        label: k for k, (label, _) in enumerate(Counter(w.label for w in words).most_common(), 1)
    }
    rows = sorted((ranks[word.label], *word[:3]) for word in words)
    yield "words.class", format_class_file(lexicon_of(rows)).encode()
    stems = distinct("/".join(map(safe_name, name.split("/"))) for name in by_recording)
    for stem, own in zip(stems, by_recording.values(), strict=True):
        yield f"{stem}.TextGrid", format_textgrid(own, 0).encode()
