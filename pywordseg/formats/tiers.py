"""Tiers: what a name says of one's contents and speaker, and how exports fill them."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from itertools import count
from typing import Literal, NamedTuple

from .document import Interval

Role = Literal["words", "phones", "utterances", "commentary", "unknown"]

EXPORTED = "pywordseg"
# No word here is anybody's name. MAUS writes its tiers in capitals, and Mau is a person.
_NAMES: dict[Role, str] = {
    "words": r"(?i:words?|wrd|ort-mau)|ORT",
    "phones": r"(?i:phones?|phonemes?|phn)|MAU",
    "utterances": r"(?i:utterances?|utts?|sentences?|phrases?|te?xt?|transcript(?:ion)?s?|ortho"
    r"|speech|silences|default|ref|ipus?)",
    "commentary": r"(?i:notes?|comments?|translations?|gloss(?:es)?|syllables?|syll|gestures?|ft"
    r"|noises?|tones|pitch|style|code(?:_num)?|context|on_off|remember-me|kan-mau)|KAN",
}


# CHAT, ACLEW, LENA and voice type classifiers name roles, as MOT, FA1, FAN and KCHI do.
is_role = re.compile(
    r"[A-Z]{3}\d?|[A-Z]{1,2}\d{1,2}|[A-Z]|KCHI|SPEECH"
    r"|(?i:mot|mother|m[ou]m|fat|father|dad|chi|child|baby|infant|adult|interviewer)"
).fullmatch


class TierName(NamedTuple):
    role: Role
    speaker: str


@cache
def interpret(name: str) -> TierName:
    """Understands "words", "Ann - words", "words@Ann", EXMARaLDA's "Ann [v]", and "Ann"."""
    for role, names in _NAMES.items():
        if re.fullmatch(names, name):
            return TierName(role, "")
    if found := re.fullmatch(r"(.+) \[(\w+)\]", name):
        return TierName("utterances" if found[2] == "v" else "unknown", found[1])
    for role, names in _NAMES.items():
        for form in (rf"(.*?)\s*[-_:\s]\s*(?:{names})", rf"(?:{names})\s*[-_@:]\s*(.*)"):
            if found := re.fullmatch(form, name):
                return TierName(role, found[1])
    # Daylong annotation templates mark the speakers of interest with a star.
    return TierName("unknown", name.rpartition("@")[2].rstrip("*"))


def layered(
    intervals: Iterable[Interval], taken: Collection[str] = ()
) -> dict[str, list[Interval]]:
    """Deals intervals out to as few tiers as keep them from overlapping, and at least one."""
    tiers: list[list[Interval]] = [[]]
    for interval in sorted(intervals, key=lambda interval: (interval.start, interval.end)):
        free = next((t for t in tiers if not t or t[-1].end <= interval.start), None)
        if free is None:
            tiers.append(free := [])
        free.append(interval)
    names = (name for number in count(1) if (name := f"{EXPORTED} {number}") not in taken)
    return dict(zip(names, tiers, strict=False))
