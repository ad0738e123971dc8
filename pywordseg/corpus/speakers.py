"""Names the speakers. A code that a tool or a scheme hands out names one person only within the
recording or the family that it was handed out for."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from ..formats import kaldi
from ..formats.document import Document, Interval
from ..formats.table import read_children
from ..formats.tiers import interpret, is_role
from .files import Source

# Diarisers and editors number the speakers of each recording afresh.
_NUMBERED = re.compile(r"(?:speaker|spkr?)(?:[ _#-]?\d+|[ _#-][a-z])", re.IGNORECASE)
_BARE = re.compile(r"[Ss]?\d{1,2}|[A-Za-z]")
_ACLEW = re.compile(r"CHI|[FMUE][ACUE]\d")


def tier_speakers(document: Document, used: Collection[str]) -> dict[str, str]:
    """Gives each tier its participant, or else the speaker in its name."""
    owners: dict[str, set[str]] = defaultdict(set)
    for tier in used:
        owners[document.tiers[tier].participant].add(interpret(tier).speaker)
    speakers = {}
    for tier, (participant, _) in document.tiers.items():
        named = interpret(tier).speaker
        # ACLEW's template gives one participant to tiers that stand for different people.
        stands_for_many = participant == "MULTI" or len(owners[participant]) > 1
        speakers[tier] = (
            named if _ACLEW.fullmatch(named) and stands_for_many else participant or named
        )
    return speakers


def _scope(name: str, document: Document, source: Source, child: str) -> tuple[str, str] | None:
    """Gives the folder, and the recording or family in it, within which a name is one person's."""
    suffix = document.path.suffix.lower()
    if document.path.name in (kaldi.SEGMENTS, kaldi.RECORDINGS):
        return None  # Kaldi requires its speakers' ids to be unique.
    if _NUMBERED.fullmatch(name) or (suffix == ".rttm" and _BARE.fullmatch(name)):
        return source.speaker, f"recording {source.id}"
    if is_role(name) or suffix == ".cha":
        return source.speaker, child or document.family
    return None


def with_speakers(
    sources: Sequence[Source], annotated: Mapping[int, Sequence[tuple[Document, list[Interval]]]]
) -> dict[int, list[Interval]]:
    """Gives each recording's intervals. A code that occurs in several scopes gets the name of each
    in front, as in c1/MOT, and an interval without a speaker gets its folder's."""
    children = cache(read_children)

    def child_of(path: Path) -> str:
        """ChildProject keeps all families' recordings in one folder, and a table of whose they
        are."""
        tables = (children(folder / "metadata" / "recordings.csv") for folder in path.parents[1:4])
        return next((table[path.stem] for table in tables if path.stem in table), "")

    scopes = {
        (k, document.path, name): scope
        for k, own in sorted(annotated.items())
        for document, intervals in own
        for name in {interval.speaker for interval in intervals}
        if name and (scope := _scope(name, document, sources[k], child_of(sources[k].path)))
    }
    # For each code and folder, the first recording of each scope.
    firsts: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for (k, _, name), (folder, part) in scopes.items():
        firsts[name][folder].setdefault(part, sources[k].id)

    def speaker(k: int, document: Document, name: str) -> str:
        if (scope := scopes.get((k, document.path, name))) is None:
            return name or sources[k].speaker
        folder, part = scope
        if len(firsts[name][folder]) > 1:
            return f"{firsts[name][folder][part]}/{name}"
        return f"{folder}/{name}" if len(firsts[name]) > 1 else name

    return {
        k: [i._replace(speaker=speaker(k, d, i.speaker)) for d, intervals in own for i in intervals]
        for k, own in annotated.items()
    }


def aliases(speaker: str) -> set[str]:
    """Gives what --speaker may call a speaker: c1/MOT is also MOT."""
    return {speaker, speaker.rpartition("/")[2]}
