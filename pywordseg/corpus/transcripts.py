"""Reads phone transcripts of any format, and keeps their word marks apart."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..data import SILENCE, Alignment, Flags, Transcript
from ..errors import InputError, OptionError, Problem, some, warn
from ..formats.chat import read_chat_phones
from ..formats.document import Interval
from ..formats.phone_text import FOREIGN, FORMS, Words, guess_form, parse_line, split_phones
from ..formats.text import BadLine, read_text
from .files import walk
from .gold import read_gold
from .gold_files import READERS, read_gold_file
from .problems import report_problems
from .selection import Selection

MOST_PHONES = 1000
LARGEST_TEXT = 256 << 20
# In timed phones, a pause of this many seconds ends an utterance.
PAUSE = 0.15


class Part(NamedTuple):
    utterances: list[Words]
    marked: bool
    """Whether its words are marked."""
    times: Sequence[Interval] = ()
    """Each phone's, if it has any."""
    folder: str = ""


def joined(parts: Sequence[Part]) -> tuple[Transcript, Flags | None]:
    """The phones, and which of them end a word if every part says."""
    utterances = [words for part in parts for words in part.utterances]
    transcript = Transcript.of([[p for word in words for p in word] for words in utterances])
    if len(transcript.inventory) > MOST_PHONES:
        raise InputError(
            f"The text has {len(transcript.inventory)} different phones, and the limit is "
            f"{MOST_PHONES}. If its spaces part words, use --format chars."
        )
    if len(marked := {part.marked for part in parts if part.utterances}) > 1:
        warn("Only some of the files mark words, so there are no scores.")
    if marked != {True}:
        return transcript, None
    ends = np.zeros(len(transcript.phones), bool)
    ends[np.cumsum([len(word) for words in utterances for word in words]) - 1] = True
    return transcript, ends


def times_of(parts: Sequence[Part]) -> list[Interval] | None:
    """Gives every phone's, if all have one. A name that two folders share gets its folder's."""
    if any(part.utterances and not part.times for part in parts):
        return None
    counts = Counter(name for part in parts for name in {i.recording for i in part.times})
    return [
        i if counts[i.recording] == 1 else i._replace(recording=f"{part.folder}/{i.recording}")
        for part in parts
        for i in part.times
    ]


def require_form(form: str | None) -> None:
    if form not in (None, *FORMS):
        raise OptionError(f"'{form}' is not a format. Choose from: {', '.join(FORMS)}.")


def composed(text: str) -> str:
    """Joining files leaves their byte-order marks inside the text."""
    return unicodedata.normalize("NFC", text).replace("\ufeff", "")


def form_of(text: str, source: object, known: Collection[str]) -> str:
    if FOREIGN.search(text, 0, 10_000):
        raise InputError(
            f"{source} looks like CHAT or timed phones. Give it as a file with its usual suffix."
        )
    if form := guess_form(text, known):
        return form
    raise InputError(
        f"In {source}, the spaces could part phones or words. Say which: --format phones, or "
        "--format chars for words of one character a phone."
    )


def parse_lines(lines: Iterable[tuple[int, str]], form: str, source: object) -> Part:
    utterances = []
    for number, line in lines:
        try:
            if "\0" in line:
                raise BadLine("this is not UTF-8 text. Save it as UTF-8.")
            utterances += parse_line(line, form)
        except BadLine as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    return Part(utterances, form == "tagged" or any(len(words) > 1 for words in utterances))


def parse_text(text: str, form: str | None, source: object, known: Collection[str]) -> Part:
    text = composed(text)
    form = form or form_of(text, source, known)
    # The paper's turns may be wrapped at any place.
    wrapped = form == "turns" and guess_form(text) == "turns"
    lines = [text.replace("\n", "")] if wrapped else text.split("\n")
    return parse_lines(enumerate(lines, 1), form, source)


def _chat(path: Path, speakers: Collection[str]) -> Part:
    tiers = (words for who, words in read_chat_phones(path) if not speakers or who in speakers)
    return Part([[*map(split_phones, words)] for words in tiers if words], True)


def _aligned(gold: Alignment, speakers: Collection[str]) -> Part:
    phones, words = gold.phones, gold.words
    wanted = np.array([not speakers or who in speakers for _, who in gold.tracks], bool)
    kept = np.flatnonzero(~phones.among(SILENCE) & wanted[phones.track])
    track, start, end = phones.track[kept], phones.start[kept], phones.end[kept]
    breaks = (track[1:] != track[:-1]) | (start[1:] - end[:-1] >= PAUSE)
    span = end.max(initial=0) + words.end.max(initial=0) + 1
    edges = np.sort(np.concatenate([words.track * span + t for t in (words.start, words.end)]))
    word = np.searchsorted(edges, track * span + (start + end) / 2)
    cuts = [0, *(np.flatnonzero(breaks | (np.diff(word) > 0)) + 1).tolist(), len(kept)]
    labels = [phones.labels[k] for k in phones.label[kept].tolist()]
    utterances: list[Words] = []
    for first, last in pairwise(cuts if len(kept) else ()):
        if not first or breaks[first - 1]:
            utterances.append([])
        utterances[-1].append(labels[first:last])
    times = [
        Interval(gold.tracks[k][0], a, b, speaker=gold.tracks[k][1])
        for k, a, b in zip(track.tolist(), start.tolist(), end.tolist(), strict=True)
    ]
    return Part(utterances, len(words) > 0, times)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = walk(path) if path.is_dir() else []
        annotated = [file for file in found if file.suffix.lower() in READERS]
        listed = annotated or [file for file in found if file.suffix.lower() == ".txt"]
        if path.is_dir() and not listed:
            raise InputError(
                f"{path} holds no transcripts. Looked for: .txt, {', '.join(READERS)}."
            )
        yield from listed or [path]


def _without_phones(files: Sequence[Path], selection: Selection) -> list[Problem]:
    """A TextGrid holds its words and phones together, so one that has no phones is of no use."""
    grids = [file for file in files if file.suffix.lower() == ".textgrid"]
    return [
        Problem("this has no tier named phones, so it is not used.", file, error=False)
        for file in grids
        if not any(i.tier == "phones" for i in read_gold_file(file, selection.silences).intervals)
    ]


def read_parts(
    paths: Sequence[Path],
    form: str | None,
    selection: Selection,
    known: Collection[str] = (),
    text: str | None = None,
) -> list[Part]:
    """`form` is that of plain text, and goes before a file's suffix. `known` are a model's
    phones, and `text` is one more transcript."""
    require_form(form)
    parts = [] if text is None else [parse_text(text, form, "the input", known)]
    folders = defaultdict(list)
    for path in _files(paths):
        if form or path.suffix.lower() not in READERS:
            if selection.speakers:
                raise OptionError(f"{path} names no speakers, so none can be chosen.")
            parts.append(parse_text(read_text(path, LARGEST_TEXT), form, path, known))
        elif path.suffix.lower() == ".cha":
            parts.append(_chat(path, selection.speakers))
        else:
            folders[path.parent].append(path)
    for folder, files in folders.items():
        problems: list[Problem] = []
        gold = read_gold(files, None, selection, problems, speakers_apart=True)
        problems += _without_phones(files, selection)
        report_problems(problems, selection.skip_bad)
        parts.append(_aligned(gold, selection.speakers)._replace(folder=folder.name))
    if not any(part.utterances for part in parts):
        whose = f" of {some(selection.speakers)}" if selection.speakers else ""
        raise InputError(
            f"There are no phones{whose} in {some(paths) or 'the input'}: it is empty, or has no "
            "%pho or phone tier."
        )
    return parts
