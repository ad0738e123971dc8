"""Ratios that are None where they are undefined."""

from typing import SupportsFloat

from ..plugin.protocols import Scores


def ratio(part: SupportsFloat, whole: SupportsFloat) -> float | None:
    return float(part) / float(whole) if whole else None


def precision_recall(hits: int, found: int, gold: int) -> Scores:
    return {
        "precision": ratio(hits, found),
        "recall": ratio(hits, gold),
        "fscore": ratio(2 * hits, found + gold),
    }
