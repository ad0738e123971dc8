"""ZeroSpeech's class files: a `Class N` line, then lines of `recording start end`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ..data import Corpus, Lexicon, Recording, Utterance
from ..errors import InputError, warn
from .text import BadLine, clean_name, numbered_lines, parse_span

_HEADER = re.compile(r"class\s+\S+(\s+[^\d\s].*)?", re.IGNORECASE)
_TIMES = re.compile(r".*\s[\d.]+\s+[\d.]+")


def class_file_names(names: Iterable[str]) -> dict[str, str]:
    """Spells each recording's name as one field, since zerospeech-tde splits lines at spaces."""
    spelled = {name: re.sub(r"\s", "_", name) for name in names}
    counts = Counter(spelled.values())
    return {
        name: plain if counts[plain] == 1 else re.sub(r"\s", lambda gap: quote(gap[0]), name)
        for name, plain in spelled.items()
    }


def format_class_file(lexicon: Lexicon, one_field: bool = True) -> str:
    names = class_file_names(recording.id for recording in lexicon.corpus.recordings)
    return "".join(
        f"Class {cluster}\n"
        + "".join(
            f"{names[name] if one_field else name} {start:.3f} {end:.3f}\n"
            for _, name, start, end, _ in rows
        )
        + "\n"
        for cluster, rows in groupby(lexicon.rows(), key=lambda row: row[0])
    )


def read_class_file(path: Path) -> Lexicon:
    """Classes are numbered from 1 as they come."""
    rows = []
    cluster = 0
    for number, line in numbered_lines(path):
        if _HEADER.fullmatch(line) and not _TIMES.fullmatch(line):
            cluster += 1
        else:
            fields = line.rsplit(maxsplit=2)
            if len(fields) < 3 or not cluster:
                expected = "'recording start end' or 'Class N'" if cluster else "'Class N'"
                raise InputError(f"expected {expected}.", path, number)
            try:
                rows.append((cluster, clean_name(fields[0]), *parse_span(fields[1], fields[2])))
            except BadLine as error:
                raise InputError(str(error), path, number) from None
    if not rows:
        warn(f"{path} holds no fragments.")
    return lexicon_of(rows)


def lexicon_of(rows: Sequence[tuple[int, str, float, float]]) -> Lexicon:
    """Takes cluster, recording, start and end. Each recording is one utterance of no speaker."""
    recordings = {name: k for k, name in enumerate(dict.fromkeys(row[1] for row in rows))}
    numbers = [(cluster, recordings[name], start, end) for cluster, name, start, end in rows]
    clusters, utterance, start, end = np.array(numbers, dtype=np.float64).reshape(-1, 4).T
    last = float(end.max(initial=0))
    corpus = Corpus(
        tuple(Recording(name) for name in recordings),
        tuple(Utterance(k, 0.0, last, "") for k in range(len(recordings))),
    )
    return Lexicon(corpus, utterance.astype(np.int64), start, end, clusters.astype(np.int64))
