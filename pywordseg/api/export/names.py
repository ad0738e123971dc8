"""File names that any system takes."""

import re
from collections.abc import Iterable, Iterator

LONGEST_NAME = 200
_UNSAFE = re.compile(r'[<>:"/\\|?*`$;&\x00-\x1f\u202a-\u202e]|^[.\s-]|[.\s]$')
# Windows keeps these for devices, whatever suffix follows.
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))")


def safe_name(text: str, longest: int = LONGEST_NAME) -> str:
    """Gives a name of at most so many bytes that is no option, no device and not hidden."""
    short = text.encode(errors="replace")[:longest].decode(errors="ignore")
    return _DEVICE.sub(r"\1_", _UNSAFE.sub("_", short)) or "_"


def distinct(stems: Iterable[str]) -> Iterator[str]:
    """Some file systems ignore case."""
    taken: set[str] = set()
    for stem in stems:
        name, number = stem, 1
        while name.casefold() in taken:
            name, number = f"{stem} ({number + 1})", number + 1
        taken.add(name.casefold())
        yield name
