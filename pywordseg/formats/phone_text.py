"""Phone transcripts as plain text, an utterance a line, in four forms."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from .text import BadLine

FORMS = ("tagged", "phones", "chars", "turns")
WORD_TAG, SYLLABLE_TAG = ";eword", ";esyll"
STRESS, TIES = "\u02c8\u02cc", "\u0361\u035c"
# No language has more phones than this, and any text of some length has more words.
USUAL_INVENTORY = 300
_TURN = re.compile(r"0([^01]*)1")
# CHAT, a TextGrid, or a line with a start and an end.
FOREIGN = re.compile(
    r'^(?:@UTF8|@Begin|[*%]\w+:\t|File type = ")|\d\.\d+[ \t]+\d+\.\d', re.MULTILINE
)

Words = list[Sequence[str]]
"""An utterance. Where its words are not marked, it is one word."""


@lru_cache(1 << 16)
def split_phones(word: str) -> Sequence[str]:
    """A character each, with the diacritics after it, a stress mark before it, and whatever a
    tie bar joins to it."""
    if word.isascii():
        return word
    phones: list[str] = []
    for character in word:
        modifies = unicodedata.category(character) in ("Mn", "Mc", "Me", "Lm", "Sk")
        if phones and ((modifies and character not in STRESS) or phones[-1][-1] in STRESS + TIES):
            phones[-1] += character
        else:
            phones.append(character)
    return tuple(phones)


def guess_form(text: str, known: Collection[str] = ()) -> str | None:
    """None if the spaces could part either phones or words. `known` are a model's phones."""
    if WORD_TAG in text or SYLLABLE_TAG in text:
        return "tagged"
    if _TURN.match(text.lstrip()) and not _TURN.sub("", text).strip():
        return "turns"
    if known and "0" not in known and text.lstrip().startswith("0"):
        return "turns"
    counts = Counter(text.split())
    single = sum(n for token, n in counts.items() if token in known or len(split_phones(token)) < 2)
    total = counts.total()
    short = all(len(split_phones(token)) <= 4 for token in counts if token not in known)
    if single == total or (short and any(len(split_phones(phone)) > 1 for phone in known)):
        return "phones"
    if not re.search(r"\S[^\S\n]+\S", text):
        return "chars"
    if known and all(len(split_phones(phone)) == 1 for phone in known):
        return "chars" if single < 0.9 * total else "phones"
    if len(counts) > USUAL_INVENTORY:
        return "chars" if single < total / 4 else None
    return "phones" if short and single > total / 3 and total > 3 * len(counts) else None


def parse_line(line: str, form: str) -> list[Words]:
    """The utterances of a line in composed form. Only the paper's form can have several."""
    if form == "turns":
        if _TURN.sub("", line).strip():
            raise BadLine("expected turns that each start with 0 and end with 1.")
        turns = _TURN.findall(line)
        return [u for t in turns for u in parse_line(t, "phones" if t[:1].isspace() else "chars")]
    words: Words
    if form == "tagged":
        words = [word.split() for word in line.replace(SYLLABLE_TAG, " ").split(WORD_TAG)]
    elif WORD_TAG in line:
        raise BadLine(f"this has {WORD_TAG} tags. Use --format tagged.")
    else:
        words = [line.split()] if form == "phones" else [*map(split_phones, line.split())]
    return [words] if (words := [word for word in words if word]) else []
