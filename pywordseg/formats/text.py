"""Reading text files, and the names and times in them."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

LARGEST_FILE = 1 << 30
LATEST_TIME = 1e6
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
is_number = re.compile(NUMBER).fullmatch


class BadLine(Exception):
    """What is wrong with one line. Whoever catches it knows the file and the line's number."""


@contextmanager
def reading(path: Path, largest: int = LARGEST_FILE) -> Iterator[None]:
    """Refuses an outsize file, and words the system's errors."""
    try:
        if path.stat().st_size > largest:
            raise InputError(f"this file is over the limit of {largest >> 20} MB. Split it.", path)
        yield
    except OSError as error:
        raise InputError(f"this cannot be read: {error.strerror}.", path) from None


def read_text(path: Path, largest: int = LARGEST_FILE) -> str:
    try:
        with reading(path, largest):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8. Save it as UTF-8.", path, line) from None


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def clean_name(name: str) -> str:
    """One spelling of a name: macOS decomposes the accents that other systems compose. Line
    breaks and undecodable bytes, which no table could hold, are replaced."""
    name = name.strip()
    if not name.isprintable():
        unsafe = ("Cc", "Cs", "Zl", "Zp")
        name = "".join(
            "\ufffd" if unicodedata.category(c) in unsafe or c in "\ufffe\uffff" else c
            for c in name
        )
    return unicodedata.normalize("NFC", name)


def parse_time(text: str, per_second: float = 1) -> float:
    """Seconds, from a number with a decimal point or comma, or from h:mm:ss."""
    seconds = 0.0
    try:
        for part in text.replace(",", ".").split(":", 2):
            seconds = 60 * seconds + float(part)
    except ValueError:
        seconds = math.nan
    if not abs(seconds / per_second) < LATEST_TIME:
        raise BadLine(f"'{text[:40]}' is not a time in seconds.")
    return seconds / per_second


def parse_span(start: str, end: str, per_second: float = 1) -> tuple[float, float]:
    span = parse_time(start, per_second), parse_time(end, per_second)
    if span[1] < span[0]:
        raise BadLine(f"the end, {end}, comes before the start, {start}.")
    return span


def parse_onset_and_length(onset: str, length: str) -> tuple[float, float]:
    start, seconds = parse_time(onset), parse_time(length)
    if seconds < 0:
        raise BadLine(f"the duration, {length}, is negative.")
    return start, start + seconds
