"""Praat's TextGrids, which Praat's own code reads in any of their forms and encodings."""

import re
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from .document import Document, Interval
from .text import clean_name, reading
from .tiers import interpret, layered

LARGEST_FILE = 256 << 20
_ROW = re.compile(r"^(-?[\d.]+)\t([^\t\n]*)\t(.*?)\t(-?[\d.]+)$", re.MULTILINE | re.DOTALL)


def read_textgrid(path: Path) -> Document:
    """Every interval of every tier. Points are left out."""
    import parselmouth

    try:
        with reading(path, LARGEST_FILE):
            grid = parselmouth.read(str(path))
        if not isinstance(grid, parselmouth.TextGrid):
            raise InputError(f"{path} holds a Praat {grid.class_name}, not a TextGrid.")
        # Praat lists an empty label as "?", so only the two lists together tell them apart.
        labelled, every = (
            _ROW.findall(parselmouth.praat.call(grid, "List", False, 9, True, empty))
            for empty in (False, True)
        )
    except (parselmouth.PraatError, UnicodeError, TypeError) as error:
        reason = str(error).split("\n")[0]
        line = re.search(r"\(line (\d+)\)", reason)
        place = f"{path}, line {line[1]}:" if line else path
        raise InputError(f"{place} cannot be read as a TextGrid: {reason}") from None
    asked = {row for row in labelled if row[2] == "?"}
    document = Document(path)
    for row in every:
        start, tier, end = float(row[0]), clean_name(row[1].strip('"')), float(row[3])
        label = "" if row[2] == "?" and row not in asked else clean_name(" ".join(row[2].split()))
        if start < end:
            document.intervals.append(Interval("", start, end, label, interpret(tier)[1], tier))
    return document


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
