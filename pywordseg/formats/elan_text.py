"""ELAN's tab-delimited export, with a column for each tier or with a row for each annotation."""

import re
from pathlib import Path

from .document import Document, Interval, TierHeader
from .text import BadLine, clean_name, parse_span, parse_time, read_text

_TIME = re.compile(r"(?P<clock>\d+:\d\d:\d\d[.,]\d+)|(?P<seconds>\d+[.,]\d+)|(?P<milliseconds>\d+)")
_SIGNATURE = re.compile(
    r'^"?Begin Time\b|\A(?:"?#.*\s+)*[^\t\n]+\t[^\t\n]*\t\d[\d:.,]*\t\d[\d:.,]*\t', re.MULTILINE
)
_NO_TIER = ("Begin Time", "End Time", "Duration", "File")


def is_elan_text(head: str) -> bool:
    return bool(_SIGNATURE.search(head))


def _span(cells: list[str], has_end: bool = True) -> tuple[float, float]:
    """Each time may be given in several forms, so the end is the next in the start's form."""
    forms = [found.lastgroup if (found := _TIME.fullmatch(cell)) else None for cell in cells]
    if not forms or not forms[0] or forms[0] not in forms[1:]:
        raise BadLine("expected a begin time and an end time, as ss.msec, hh:mm:ss.ms or msec.")
    unit = 1000 if forms[0] == "milliseconds" else 1
    start, end = cells[0], cells[forms.index(forms[0], 1)]
    if has_end:
        return parse_span(start, end, unit)
    return parse_time(start, unit), parse_time(start, unit) + parse_time(end, unit)


def _recording(cells: list[str]) -> str:
    """An export of several files names each row's."""
    return next((cell[:-4] for cell in cells if cell.endswith(".eaf")), "")


def _by_annotation(cells: list[str]) -> list[Interval]:
    """The cells are the tier, its participant, the times and the text."""
    tier, participant, *rest = [*cells, "", ""]
    if (time := _TIME.fullmatch(participant)) and time.lastgroup != "milliseconds":
        participant, rest = "", [participant, *rest]
    text = next(cell for cell in rest if not _TIME.fullmatch(cell))
    return [Interval(_recording(rest), *_span(rest), text, participant, tier)]


def read_elan_text(path: Path) -> Document:
    rows = [
        (number, [clean_name(cell.strip('"')) for cell in line.split("\t")])
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip() and not line.startswith(("#", '"#'))
    ]
    document = Document(path)
    if rows and rows[0][1][0].startswith("Begin Time"):
        tiers = {k: name for k, name in enumerate(rows[0][1]) if not name.startswith(_NO_TIER)}

        def by_tier(cells: list[str]) -> list[Interval]:
            span = _span(cells, any(name.startswith("End Time") for name in rows[0][1]))
            filled = [k for k in tiers if k < len(cells) and cells[k]]
            return [Interval(_recording(cells), *span, cells[k], tier=tiers[k]) for k in filled]

        document.add(rows[1:], by_tier)
    else:
        document.add(rows, _by_annotation)
    document.tiers = {i.tier: TierHeader(i.speaker) for i in document.intervals}
    return document
