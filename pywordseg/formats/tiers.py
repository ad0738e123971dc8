"""Tiers: what a name says of one's contents and speaker, and how exports fill them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Literal

from .document import Interval

Role = Literal["words", "phones", "utterances", "other"]

EXPORTED = "pywordseg"
_NAMES: dict[Role, str] = {
    "words": r"words?|ort|ort-mau|wrd",
    "phones": r"phones?|phonemes?|mau|phn",
    "utterances": r"utterances?|utts?|sentences?|phrases?|te?xt?|transcript(?:ion)?s?|ortho"
    r"|speech|silences|default|ref|ipus?",
    "other": r"notes?|comments?|translations?|gloss(?:es)?|syllables?|syll?|tones?|kan|kan-mau"
    r"|gestures?|ft|noises?|pitch|style|code(?:_num)?|context|on_off|remember-me",
}


@cache
def interpret(name: str) -> tuple[Role, str]:
    """Understands "words", "Ann - words", "words@Ann" and "Ann"."""
    if name.startswith(EXPORTED):
        return "other", ""
    for role, names in _NAMES.items():
        if re.fullmatch(names, name, re.IGNORECASE):
            return role, ""
    for role, names in _NAMES.items():
        for form in (rf"(.*?)\s*[-_:\s]\s*(?:{names})", rf"(?:{names})\s*[-_@:]\s*(.*)"):
            if found := re.fullmatch(form, name, re.IGNORECASE):
                return role, found[1]
    # Daylong annotation templates mark the speakers of interest with a star.
    return "utterances", name.rpartition("@")[2].rstrip("*")


def layered(intervals: Iterable[Interval]) -> dict[str, list[Interval]]:
    """Deals intervals out to as few tiers as keep them from overlapping, and at least one."""
    tiers: list[list[Interval]] = [[]]
    for interval in sorted(intervals, key=lambda interval: (interval.start, interval.end)):
        free = next((t for t in tiers if not t or t[-1].end <= interval.start), None)
        if free is None:
            tiers.append(free := [])
        free.append(interval)
    return {f"{EXPORTED} {number}": tier for number, tier in enumerate(tiers, 1)}
