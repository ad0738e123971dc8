"""Reading text files, and the names and times in them."""

import math
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

LARGEST_FILE = 1 << 30
LATEST_TIME = 1e6


class Interval(NamedTuple):
    """A labelled stretch of a recording, as a file gives it."""

    recording: str
    start: float
    end: float
    label: str = ""
    speaker: str = ""


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over the limit of 1 GB for a text file. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def clean_name(name: str) -> str:
    """One spelling of a name: macOS decomposes the accents that other systems compose. Line
    breaks and undecodable bytes, which no table could hold, are replaced."""
    if not name.isprintable():
        unsafe = ("Cc", "Cs", "Zl", "Zp")
        name = "".join("\ufffd" if unicodedata.category(c) in unsafe else c for c in name)
    return unicodedata.normalize("NFC", name.strip())


def parse_span(start: str, end: str, path: Path, line: int) -> tuple[float, float]:
    """A start and an end in seconds."""
    try:
        span = float(start), float(end)
    except ValueError:
        span = math.nan, math.nan
    if not (abs(span[0]) < LATEST_TIME and abs(span[1]) < LATEST_TIME):
        raise InputError(
            f"{path}, line {line}: '{start}' and '{end}' are not a start and an end in seconds."
        )
    if span[1] < span[0]:
        raise InputError(f"{path}, line {line}: the end, {end}, comes before the start, {start}.")
    return span
