"""Finds gold files, and reads the words and phones of each."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..data import SILENCE
from ..errors import InputError
from ..formats.chat import read_chat_words
from ..formats.ctm import read_ctm
from ..formats.document import Document, Interval, Reader, read_document
from ..formats.lab import read_lab
from ..formats.phn import read_phn
from ..formats.textgrid import read_every_interval
from ..formats.tiers import interpret
from .files import walk

READERS: dict[str, Reader] = {
    ".phn": read_phn,
    ".wrd": read_phn,
    ".textgrid": read_every_interval,
    ".ctm": read_ctm,
    ".lab": read_lab,
    ".mlf": read_lab,
    ".cha": read_chat_words,
}
# Aligners give this in place of the phones of a word that their dictionary lacks.
SPOKEN_NOISE = "SPN"
# Kaldi marks a phone's place in its word.
_PLACE_IN_WORD = re.compile(r"_[BIES]$")


def gold_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"The gold {path} does not exist.")
        found = walk(path) if path.is_dir() else [path]
        found = [file for file in found if file.suffix.lower() in READERS]
        if not found:
            raise InputError(f"{path} is no gold file and holds none. Give {', '.join(READERS)}.")
        files += found
    return list(dict.fromkeys(files))


def _tier_of_file(path: Path) -> str:
    """CTM and HTK files do not say what they hold, so their own names or their folder's must."""
    suffix, folder = path.suffix.lower(), path.absolute().parent.name.lower()
    named = f"{folder}/{path.stem.lower()}"
    if suffix == ".ctm":
        return "phones" if named.rfind("phon") > named.rfind("word") else "words"
    if suffix == ".mlf":
        return "words" if named.rfind("word") > named.rfind("phon") else "phones"
    in_words = suffix == ".lab" and ("word" in folder or "wrd" in folder)
    return "words" if suffix == ".wrd" or in_words else "phones"


def read_gold_file(path: Path, silences: Collection[str]) -> Document:
    """Gives each interval the tier "words" or "phones"."""
    document = read_document(path, READERS[path.suffix.lower()])
    default, is_kaldi, kept = _tier_of_file(path), path.suffix.lower() == ".ctm", []
    for i in document.intervals:
        tier, speaker = interpret(i.tier) if i.tier else (default, "")
        label = _PLACE_IN_WORD.sub("", i.label) if is_kaldi and tier == "phones" else i.label
        if not label or label in silences:
            label = SILENCE
        elif tier == "phones" and label.upper() == SPOKEN_NOISE:
            label = SPOKEN_NOISE
        if i.start < i.end and (tier == "phones" or (tier == "words" and label != SILENCE)):
            speaker = i.speaker or speaker or (f"channel {i.channel}" if i.channel else "")
            kept.append(Interval(i.recording, i.start, i.end, label, speaker, tier, line=i.line))
    document.intervals = kept
    return document
