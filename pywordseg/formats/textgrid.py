"""Praat's TextGrids. Praat's own reader is not used for text files: it drops the interval after
one of no length, and refuses a whole file for one whose times are reversed."""

import codecs
import re
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from .document import Document, Interval, TierHeader
from .text import BadLine, clean_name, is_number, parse_span, reading
from .tiers import layered

LARGEST_FILE = 256 << 20
# By Praat's manual, a file's data are its quoted texts and its free-standing numbers. All else is
# comment, as is the rest of a line after "!".
_TOKEN = re.compile(r'"((?:[^"]+|"")*+)"|!.*|(?<![^\s=])([-+.\d][^\s"]*)')

Row = tuple[str, str, str, str]
"""A tier, a start, an end and a label."""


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
    import parselmouth

    with tempfile.TemporaryDirectory() as folder:
        try:
            parselmouth.read(str(path)).save(str(copy := Path(folder, "text")), "SHORT_TEXT")
        except (parselmouth.PraatError, UnicodeError, TypeError):
            raise InputError("Praat cannot read this binary file.", path) from None
        return copy.read_bytes()


@lru_cache(1 << 16)
def _spelled(text: str) -> str:
    """Gives a label on one line, with Praat's backslash trigraphs as the letters that they mean."""
    text = " ".join(text.replace('""', '"').split())
    if "\\" in text:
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
        return _spelled(self._next(1, "a text in quotes"))

    def number(self) -> str:
        return self._next(2, "a number")

    def count(self) -> int:
        if not (number := self.number()).isdecimal():
            raise InputError(f"expected a count, and not {number}.", self.path, self.line)
        return int(number)


def _rows(tokens: _Tokens, document: Document) -> Iterator[tuple[int, Row]]:
    kind = tokens.text()
    chronological = kind.startswith("Praat chronological TextGrid")
    if not chronological and (kind := tokens.text()) != "TextGrid":
        raise InputError(f"this holds a Praat {kind[:40]}, and not a TextGrid.", document.path)
    document.praat_end = parse_span(tokens.number(), tokens.number())[1]
    tiers = {}

    def item(name: str, has_intervals: bool) -> Iterator[tuple[int, Row]]:
        start, line = tokens.number(), tokens.line
        end = tokens.number() if has_intervals else start
        yield line, (name, start, end, tokens.text())

    for number in range(1, 1 + (0 if "<absent>" in tokens.source[:200] else tokens.count())):
        has_intervals, name = tokens.text() == "IntervalTier", tokens.text().strip('"')
        tiers[str(number)], document.tiers[name] = (name, has_intervals), TierHeader()
        tokens.number(), tokens.number()
        for _ in range(0 if chronological else tokens.count()):
            yield from item(name, has_intervals)
    for token in tokens.found if chronological else ():
        yield from item(*tiers.get(token[2], ("", True)))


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


def format_textgrid(intervals: list[Interval], duration: float) -> str:
    """Praat's long form. Building it in Praat, a call for each boundary, takes seconds."""
    tiers = layered(intervals)
    last = max([duration, *(interval.end for interval in intervals)])
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += ["xmin = 0", f"xmax = {last}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, tier) in enumerate(tiers.items(), 1):
        labels = {interval.start: interval.label.replace('"', '""') for interval in tier}
        times = sorted({0.0, last, *labels, *(interval.end for interval in tier)})
        lines.append(f"    item [{number}]:")
        head = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {last}"]
        lines += [" " * 8 + line for line in (*head, f"intervals: size = {len(times) - 1}")]
        for place, (start, end) in enumerate(pairwise(times), 1):
            lines.append(f"        intervals [{place}]:")
            fields = f"xmin = {start}", f"xmax = {end}", f'text = "{labels.get(start, "")}"'
            lines += [" " * 12 + field for field in fields]
    return "\n".join(lines) + "\n"
