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
_TIMES = re.compile(r'(?:%(?:snd|mov):"[^"]*"_)?(\d+)_(\d+)-?')
_NO_PHONE = re.compile(
    r"\([\d:.]+\)|(?<!\S)(?:xxx|yyy|\*|[?!,])(?!\S)|[\u02c8\u02cc\u2039\u203a.^+]"
)


class Turn(NamedTuple):
    speaker: str
    tiers: dict[str, str]


def read_turns(path: Path) -> tuple[list[tuple[int, Turn]], list[str]]:
    """The turns by line, and the name of the medium if there is one."""
    import pylangacq

    text = read_text(path)
    numbers = [number for number, line in enumerate(text.split("\n"), 1) if line[:1] == "*"]
    try:
        chat = pylangacq.CHAT.from_strs(
            [text], parallel=False, strict=False, mor_tier=None, gra_tier=None
        )
    except ValueError as error:
        raise InputError(f"{path} cannot be read as CHAT: {error}") from None
    turns = [Turn(u.participant, u.tiers or {}) for u in chat.utterances() if u.participant]
    if len(turns) != len(numbers):
        bad = (n for n, line in enumerate(text.split("\n"), 1) if re.match(r"\*(?![^\s:]+:)", line))
        raise InputError(f"{path}, line {next(bad, 1)}: expected '*SPEAKER:' and an utterance.")
    if not turns and "@Begin" not in text:
        raise InputError(f"{path} is not a CHAT transcript: it has no @Begin and no utterances.")
    media = [header.media["filename"] for header in chat.headers() if header.media]
    return list(zip(numbers, turns, strict=True)), [str(name).strip('"') for name in media]


def _timed(tier: str) -> Iterator[tuple[str, float, float]]:
    """Each bullet's span, with the text that leads up to it."""
    *pieces, rest = _BULLET.split(tier)
    if "\x15" in rest:
        raise BadLine("a time bullet is not closed.")
    for text, bullet in zip(pieces[::2], pieces[1::2], strict=True):
        if times := _TIMES.fullmatch(bullet):
            yield text, *parse_span(times[1], times[2], 1000)
        elif not bullet.startswith("%"):
            raise BadLine(f"the time bullet '{bullet[:40]}' is not start_end in milliseconds.")


def _stretches(turn: Turn) -> list[Interval]:
    stretches: list[Interval] = []
    for _, start, end in _timed(turn.tiers.get(turn.speaker, "")):
        if stretches and stretches[-1].start <= start < stretches[-1].end + LONGEST_PAUSE:
            stretches[-1] = stretches[-1]._replace(end=max(end, stretches[-1].end))
        else:
            stretches.append(Interval("", start, end, speaker=clean_name(turn.speaker)))
    return stretches


def _words(turn: Turn) -> list[Interval]:
    return [
        Interval("", start, end, clean_name(words[-1]), clean_name(turn.speaker), "words")
        for text, start, end in _timed(turn.tiers.get("%wor", ""))
        if (words := re.sub(r"\[[^][]*\]|[<>]", "", text).split())
    ]


def read_chat(path: Path) -> Document:
    turns, media = read_turns(path)
    document = Document(path, media=media, roles=True).add(turns, _stretches)
    timed = {each.line for each in document.intervals} | {each.line for each in document.problems}
    if untimed := [number for number, _ in turns if number not in timed]:
        message = f"{len(untimed)} of {len(turns)} utterances have no time bullet and are left out."
        document.warn(message, untimed[0])
    return document


def read_chat_words(path: Path) -> Document:
    """The %wor tiers."""
    turns, media = read_turns(path)
    return Document(path, media=media, roles=True).add(turns, _words)


def read_chat_phones(path: Path) -> list[tuple[str, list[str]]]:
    """Each %pho tier's speaker and words, without pauses, untranscribed stretches, and the marks
    of stress, syllables and groups."""
    tiers = (
        (turn.speaker, _BULLET.sub(" ", turn.tiers.get("%pho") or turn.tiers.get("%xpho") or ""))
        for _, turn in read_turns(path)[0]
    )
    return [(clean_name(who), clean_name(_NO_PHONE.sub("", tier)).split()) for who, tier in tiers]
