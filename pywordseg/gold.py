"""Reads gold words and phones into an Alignment."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from .data import SILENCE, Alignment, Tier
from .discovery import walk
from .errors import InputError, some
from .formats.phn import read_phn
from .formats.text import Interval

SILENCES = frozenset({"", "sil", "sp", "pau", "h#", "SIL"})
TIER_OF_SUFFIX = {".phn": "phones", ".wrd": "words"}
# Aligners round their times, so neighbours may overlap by this many seconds.
OVERLAP_TOLERANCE = 0.011

log = logging.getLogger("pywordseg")


def gold_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"The gold {path} does not exist.")
        found = walk(path) if path.is_dir() else [path]
        found = [file for file in found if file.suffix.lower() in TIER_OF_SUFFIX]
        if not found:
            raise InputError(f"{path} is no gold file and holds none. Give .phn or .wrd files.")
        files += found
    return list(dict.fromkeys(files))


def _tier(name: str, intervals: set[Interval], tracks: dict[tuple[str, str], int]) -> Tier:
    ordered = sorted(intervals, key=lambda i: (tracks[i.recording, i.speaker], i.start, i.end))
    labels = {label: k for k, label in enumerate(sorted({i.label for i in ordered}))}
    tier = Tier(
        np.array([tracks[i.recording, i.speaker] for i in ordered], np.int64),
        np.array([i.start for i in ordered], np.float64),
        np.array([i.end for i in ordered], np.float64),
        np.array([labels[i.label] for i in ordered], np.int64),
        tuple(labels),
    )
    overlapping = (np.diff(tier.track) == 0) & (tier.end[:-1] - tier.start[1:] > OVERLAP_TOLERANCE)
    for k in np.flatnonzero(overlapping):
        first, second = ordered[k], ordered[k + 1]
        raise InputError(
            f"The gold {name} '{first.label}' and '{second.label}' of {first.recording} overlap "
            f"at {second.start} s. Give one alignment of each recording."
        )
    return tier


def read_gold(paths: Sequence[Path], recordings: Collection[str] | None = None) -> Alignment:
    """The gold of these recordings, or all of it."""
    wanted = None if recordings is None else set(recordings)
    tiers: dict[str, set[Interval]] = {"words": set(), "phones": set()}
    for path in paths:
        named: dict[str, None] = {}
        for file in gold_files([path]):
            tier = TIER_OF_SUFFIX[file.suffix.lower()]
            for interval in read_phn(file):
                named[interval.recording] = None
                if interval.start == interval.end or (wanted and interval.recording not in wanted):
                    continue
                if interval.label not in SILENCES:
                    tiers[tier].add(interval)
                elif tier == "phones":
                    tiers[tier].add(interval._replace(label=SILENCE))
        if not named:
            raise InputError(f"The gold {path} is empty.")
        if wanted and wanted.isdisjoint(named):
            raise InputError(
                f"The gold {path} matches no recording. It names {some(named, 3)}; "
                f"the recordings are {some(recordings or (), 3)}."
            )
    keys = sorted({(i.recording, i.speaker) for tier in tiers.values() for i in tier})
    if lacking := sorted((wanted or set()) - {recording for recording, _ in keys}):
        log.warning("These recordings have no gold and are not scored: %s.", some(lacking))
    tracks = {key: k for k, key in enumerate(keys)}
    return Alignment(tuple(keys), *(_tier(name, tier, tracks) for name, tier in tiers.items()))
