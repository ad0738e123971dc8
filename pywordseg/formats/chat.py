"""CHILDES' CHAT transcripts, through pylangacq."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .document import Document, Interval
from .text import BadLine, clean_name, parse_span, read_text

# One utterance's bullets make one stretch, unless a pause of this many seconds parts them.
LONGEST_PAUSE = 0.3
_BULLET = re.compile("\x15([^\x15]*)\x15")
# Old files name the medium in every bullet. A hyphen tells CLAN's player to skip what follows.
_TIMES = re.compile(r'(?:%(?:snd|mov):\s*"[^"]*"[_\s]+)?(\d+)[_\s]+(\d+)-?\s*')
_MEDIA = re.compile(r"^@Media:\s*(.+?)(?:\s*,.*|\s+(?:audio|video)\b.*)?$", re.MULTILINE)
_CHILD = re.compile(r"\bCHI\s+(\S+)\s+Target_Child")
_AGE = re.compile(
    r"^@(?:ID:[^|\n]*\|[^|\n]*\|CHI\||Age of CHI:\s*)(\d+;\d*(?:\.\d*)?)", re.MULTILINE
)
# Codes in brackets, pauses, events, action without speech, and untranscribed material.
_NO_WORD = re.compile(r"\[[^][]*\]|\([\d:.]+\)|&[={}]\S*|\b(?:0\w*|www)\b")
_NO_PHONE = re.compile(
    r"\([\d:.]+\)|(?<!\S)(?:xxx|yyy|\*|[?!,])(?!\S)|[\u02c8\u02cc\u2039\u203a.^+]"
)


class Turn(NamedTuple):
    speaker: str
    tiers: dict[str, str]


def age_in_months(age: str) -> float:
    years, months, days = (int(part or 0) for part in [*re.split(r"[;.]", age), ""][:3])
    return 12 * years + months + days * 12 / 365.25


def read_turns(path: Path) -> tuple[list[tuple[int, Turn]], Document]:
    """Gives the turns by line, and a document that holds what the headers say."""
    import pylangacq

    text = read_text(path)
    numbers = [number for number, line in enumerate(text.split("\n"), 1) if line[:1] == "*"]
    try:
        chat = pylangacq.CHAT.from_strs(
            [text], parallel=False, strict=False, mor_tier=None, gra_tier=None
        )
    except ValueError as error:
        raise InputError(f"this cannot be read as CHAT: {error}", path) from None
    turns = [Turn(u.participant, u.tiers or {}) for u in chat.utterances() if u.participant]
    if len(turns) != len(numbers):
        bad = (n for n, line in enumerate(text.split("\n"), 1) if re.match(r"\*(?![^\s:]+:)", line))
        raise InputError("expected '*SPEAKER:' and an utterance.", path, next(bad, 1))
    if not turns and "@Begin" not in text:
        raise InputError("this is not CHAT: it has no @Begin and no utterances.", path)
    media = [name.strip().strip('"') for name in _MEDIA.findall(text)]
    document = Document(path, media=media, family="".join(_CHILD.findall(text)[:1]))
    document.age = "".join(_AGE.findall(text)[:1])
    return list(zip(numbers, turns, strict=True)), document


def _timed(tier: str) -> Iterator[tuple[str, float, float]]:
    """Each bullet's span, with the text that leads up to it."""
    *pieces, rest = _BULLET.split(tier)
    if "\x15" in rest:
        raise BadLine("a time bullet is not closed.")
    for text, bullet in zip(pieces[::2], pieces[1::2], strict=True):
        if times := _TIMES.fullmatch(bullet):
            yield text, *parse_span(times[1], times[2], 1000)
        elif bullet.startswith(("%snd", "%mov")) or not bullet.startswith("%"):
            raise BadLine(f"the time bullet '{bullet[:40]}' is not start_end in milliseconds.")


def _stretches(turn: Turn) -> list[Interval]:
    stretches: list[Interval] = []
    for text, start, end in _timed(turn.tiers.get(turn.speaker, "")):
        # A bullet with no text at all is of a turn that is only segmented so far.
        speech = bool(re.search(r"\w", _NO_WORD.sub("", text))) or not _NO_WORD.search(text)
        label, last = clean_name(" ".join(text.split())), stretches[-1] if stretches else None
        if (
            last
            and last.speech
            and speech
            and last.start <= start < round(last.end + LONGEST_PAUSE, 6)
        ):
            stretches[-1] = last._replace(end=max(end, last.end), label=f"{last.label} {label}")
        else:
            stretches.append(
                Interval("", start, end, label, clean_name(turn.speaker), speech=speech)
            )
    return stretches


def _words(turn: Turn) -> list[Interval]:
    return [
        Interval("", start, end, clean_name(words[-1]), clean_name(turn.speaker), "words")
        for text, start, end in _timed(turn.tiers.get("%wor", ""))
        if (words := re.sub(r"\[[^][]*\]|[<>]", "", text).split())
    ]


def read_chat(path: Path) -> Document:
    turns, document = read_turns(path)
    document.add(turns, _stretches)
    timed = {each.line for each in document.intervals} | {each.line for each in document.problems}
    if untimed := [number for number, _ in turns if number not in timed]:
        message = f"left out for lack of a time bullet: {len(untimed)} of {len(turns)} utterances."
        document.warn(message, untimed[0])
    return document


def read_chat_words(path: Path) -> Document:
    """The %wor tiers."""
    turns, document = read_turns(path)
    return document.add(turns, _words)


def read_chat_phones(path: Path) -> list[tuple[str, list[str]]]:
    """Each %pho tier's speaker and words, without pauses, untranscribed stretches, and the marks
    of stress, syllables and groups."""
    tiers = (
        (turn.speaker, _BULLET.sub(" ", turn.tiers.get("%pho") or turn.tiers.get("%xpho") or ""))
        for _, turn in read_turns(path)[0]
    )
    return [(clean_name(who), clean_name(_NO_PHONE.sub("", tier)).split()) for who, tier in tiers]
