"""Ratios that are None where they are undefined."""

from ..interfaces import Scores


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def precision_recall(hits: int, found: int, gold: int) -> Scores:
    return {
        "precision": ratio(hits, found),
        "recall": ratio(hits, gold),
        "fscore": ratio(2 * hits, found + gold),
    }
