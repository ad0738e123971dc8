"""Praat's TextGrids. Praat's own reader is not used for text files: it drops the interval after
one of no length, and refuses a whole file for one whose times are reversed."""

import codecs
import re
import tempfile
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, warn
from .document import Document, Interval, TierHeader
from .praat import MISSING, has_praat
from .text import BadLine, clean_name, is_number, parse_span, reading
from .tiers import layered

LARGEST_FILE = 256 << 20
# By Praat's manual, a file's data are its quoted texts and its free-standing numbers. All else is
# comment, as is the rest of a line after "!".
_TOKEN = re.compile(r'"((?:[^"]+|"")*+)"|!.*|(?<![^\s=])([-+.\d][^\s"]*)')

_INTERVAL, _POINT = ("xmin = {}", "xmax = {}", 'text = "{}"'), ("number = {}", 'mark = "{}"')

Row = tuple[str, str, str, str]
"""A tier, a start, an end and a label."""


class _Tier(NamedTuple):
    """All is spelt as in the file."""

    kind: str
    name: str
    start: str
    end: str
    items: list[tuple[str, ...]]
    """An interval's two times or a point's one, and the text. As read, its line comes first."""


def _text(path: Path) -> str:
    """Praat's manual gives its encodings as UTF-16 with a byte-order mark, UTF-8 and Latin-1."""
    with reading(path, LARGEST_FILE):
        data = path.read_bytes()
    if data.startswith(b"ooBinaryFile"):
        data = _from_binary(path)
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _from_binary(path: Path) -> bytes:
    if not has_praat():
        raise InputError(f"save this binary file as text. To read it as it is {MISSING}", path)
    import parselmouth

    with tempfile.TemporaryDirectory() as folder:
        try:
            parselmouth.read(str(path)).save(str(copy := Path(folder, "text")), "SHORT_TEXT")
        except parselmouth.PraatError, UnicodeError, TypeError:
            raise InputError("Praat cannot read this binary file.", path) from None
        return copy.read_bytes()


@lru_cache(1 << 16)
def _spelled(text: str) -> str:
    """Gives a label on one line, with Praat's backslash trigraphs as the letters that they mean."""
    text = " ".join(text.replace('""', '"').split())
    if "\\" in text:
        if not has_praat():
            warn(f"'{text}' keeps its backslashes. To read them as letters {MISSING}")
            return clean_name(text)
        from parselmouth import praat

        script = "form x\nsentence text\nendform\ntext$ = backslashTrigraphsToUnicode$ (text$)"
        text = praat.run(script, clean_name(text), return_variables=True)[1]["text$"]
    return clean_name(text)


class _Tokens:
    def __init__(self, path: Path) -> None:
        self.path, self.source = path, _text(path).replace("\r\n", "\n").replace("\r", "\n")
        self.found = (token for token in _TOKEN.finditer(self.source) if token.lastindex)
        self.line, self.position = 1, 0

    def _next(self, group: int, wanted: str) -> str:
        if token := next(self.found, None):
            self.line += self.source.count("\n", self.position, token.start())
            self.position = token.start()
        if not token or token[group] is None or (group == 2 and not is_number(token[2])):
            message = f"this is no TextGrid, or is cut short: expected {wanted}."
            raise InputError(message, self.path, self.line)
        return token[group]

    def text(self) -> str:
        return self._next(1, "a text in quotes")

    def number(self) -> str:
        return self._next(2, "a number")

    def count(self) -> int:
        if not (number := self.number()).isdecimal():
            raise InputError(f"expected a count, and not {number}.", self.path, self.line)
        return int(number)


def _read(tokens: _Tokens) -> tuple[str, str, list[_Tier]]:
    """Gives the file's start, its end and its tiers."""
    kind = tokens.text()
    chronological = kind.startswith("Praat chronological TextGrid")
    if not chronological and (kind := _spelled(tokens.text())) != "TextGrid":
        raise InputError(f"this holds a Praat {kind[:40]}, and not a TextGrid.", tokens.path)
    first, last, tiers = tokens.number(), tokens.number(), {}

    def read_item(tier: _Tier) -> None:
        start, line = tokens.number(), str(tokens.line)
        end = [tokens.number()] if tier.kind == "IntervalTier" else []
        tier.items.append((line, start, *end, tokens.text()))

    for number in range(1, 1 + (0 if "<absent>" in tokens.source[:200] else tokens.count())):
        tier = _Tier(tokens.text(), tokens.text(), tokens.number(), tokens.number(), [])
        tiers[str(number)] = tier
        for _ in range(0 if chronological else tokens.count()):
            read_item(tier)
    for token in tokens.found if chronological else ():
        read_item(tiers.get(token[2], _Tier("IntervalTier", "", first, last, [])))
    return first, last, list(tiers.values())


def _rows(tokens: _Tokens, document: Document) -> Iterator[tuple[int, Row]]:
    first, last, tiers = _read(tokens)
    document.praat_end = parse_span(first, last)[1]
    for tier in tiers:
        document.tiers[name := _spelled(tier.name).strip('"')] = TierHeader()
        for line, *times, text in tier.items:
            yield int(line), (name, times[0], times[-1], _spelled(text))


def _interval(row: Row) -> list[Interval]:
    tier, start, end, label = row
    if not label and float(end.replace(",", ".")) < float(start.replace(",", ".")):
        return []  # Nothing is lost with an empty interval.
    span = parse_span(start, end)
    return [Interval("", *span, label, tier=tier)] if span[0] < span[1] else []


def read_textgrid(path: Path) -> Document:
    """Gives the labelled intervals."""
    document = read_every_interval(path)
    document.intervals = [interval for interval in document.intervals if interval.label]
    return document


def read_every_interval(path: Path) -> Document:
    """Points are left out."""
    document = Document(path)
    try:
        return document.add(_rows(_Tokens(path), document), _interval)
    except BadLine as error:
        raise InputError(str(error), path) from None


def _format(tiers: list[_Tier], first: object, last: object) -> str:
    """Praat's long form. Building it in Praat, a call for each boundary, takes seconds."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", f"xmin = {first}"]
    lines += [f"xmax = {last}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (kind, name, start, end, items) in enumerate(tiers, 1):
        unit, keys = ("intervals", _INTERVAL) if kind == "IntervalTier" else ("points", _POINT)
        lines.append(f"    item [{number}]:")
        head = [f'class = "{kind}"', f'name = "{name}"', f"xmin = {start}", f"xmax = {end}"]
        lines += [" " * 8 + line for line in (*head, f"{unit}: size = {len(items)}")]
        for place, item in enumerate(items, 1):
            lines.append(f"        {unit} [{place}]:")
            lines += [" " * 12 + key.format(value) for key, value in zip(keys, item, strict=True)]
    return "\n".join(lines) + "\n"


def _own_tiers(
    intervals: list[Interval], first: float, last: float, taken: Collection[str] = ()
) -> Iterator[_Tier]:
    for name, tier in layered(intervals, taken).items():
        labels = {interval.start: interval.label.replace('"', '""') for interval in tier}
        times = sorted({first, last, *labels, *(interval.end for interval in tier)})
        items: list[tuple[str, ...]] = [
            (str(start), str(end), labels.get(start, "")) for start, end in pairwise(times)
        ]
        yield _Tier("IntervalTier", name, f"{first:.17g}", str(last), items)


def format_textgrid(intervals: list[Interval], duration: float) -> str:
    last = max([duration, *(interval.end for interval in intervals)])
    return _format(list(_own_tiers(intervals, 0.0, last)), 0, last)


def with_textgrid_tiers(path: Path, intervals: list[Interval]) -> bytes:
    """Gives the file with tiers added. Its own keep every digit and letter."""
    first, last, theirs = _read(_Tokens(path))
    span = parse_span(first, last)
    inside = [i._replace(start=max(i.start, span[0])) for i in intervals if i.end > span[0]]
    tiers = [tier._replace(items=[item[1:] for item in tier.items]) for tier in theirs]
    own = _own_tiers(inside, *span, [tier.name for tier in tiers])
    return _format([*tiers, *own], first, last).encode()
