"""ZeroSpeech's class files: a `Class N` line, then lines of `recording start end`."""

import logging
import re
from itertools import groupby
from pathlib import Path

import numpy as np

from ..data import Corpus, Lexicon, Recording, Utterance
from ..errors import InputError
from .text import BadLine, clean_name, numbered_lines, parse_span

_HEADER = re.compile(r"class\s+\S+(\s+[^\d\s].*)?", re.IGNORECASE)
_TIMES = re.compile(r".*\s[\d.]+\s+[\d.]+")


def format_class_file(lexicon: Lexicon) -> str:
    return "".join(
        f"Class {cluster}\n"
        + "".join(f"{recording} {start:.3f} {end:.3f}\n" for _, recording, start, end, _ in rows)
        + "\n"
        for cluster, rows in groupby(lexicon.rows(), key=lambda row: row[0])
    )


def read_class_file(path: Path) -> Lexicon:
    """Classes are numbered from 1 as they come. Each recording is one utterance of no speaker."""
    recordings: dict[str, int] = {}
    rows = []
    cluster = 0
    for number, line in numbered_lines(path):
        if _HEADER.fullmatch(line) and not _TIMES.fullmatch(line):
            cluster += 1
        else:
            fields = line.rsplit(maxsplit=2)
            if len(fields) < 3 or not cluster:
                expected = "'recording start end' or 'Class N'" if cluster else "'Class N'"
                raise InputError(f"{path}, line {number}: expected {expected}.")
            recording = recordings.setdefault(clean_name(fields[0]), len(recordings))
            try:
                rows.append((recording, *parse_span(fields[1], fields[2]), cluster))
            except BadLine as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    if not rows:
        logging.getLogger("pywordseg").warning("%s holds no fragments.", path)
    utterance, start, end, clusters = np.array(rows, dtype=np.float64).reshape(-1, 4).T
    last = float(end.max(initial=0))
    corpus = Corpus(
        tuple(Recording(name) for name in recordings),
        tuple(Utterance(k, 0.0, last, "") for k in range(len(recordings))),
    )
    return Lexicon(corpus, utterance.astype(np.int64), start, end, clusters.astype(np.int64))
