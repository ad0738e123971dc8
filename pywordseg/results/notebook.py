"""A run as a notebook or a spreadsheet sees it."""

import base64
import math
from html import escape

import numpy as np

from ..data import SAMPLE_RATE
from ..errors import InputError
from ..formats.tidy import Table
from ..parallel.context import Context
from ..scoring.cluster_table import summarise
from . import clips
from .repetition import POSITIONS, repetitions, speech_bounds
from .reviewed import Reviewed

LEADING, PLAYED, GAP = 10, 3, 0.3
COLUMNS = {
    "cluster": int,
    "recording": str,
    "start": float,
    "end": float,
    "speaker": str,
    "label": str,
    "confidence": float,
    "utterance": int,
    "position": str,
    "lag_seconds": float,
    "lag_utterances": int,
}


def fragment_table(source: Reviewed) -> Table:
    found = repetitions(source.lexicon, speech_bounds(source.run))
    columns = (column.tolist() for column in (source.confidence.round(3), *found))
    rows = [
        (
            *(*row, source.form(row[0]) or None, confidence, utterance, POSITIONS[position]),
            *((None, None) if math.isnan(seconds) else (seconds, int(count))),
        )
        for row, confidence, utterance, position, seconds, count in zip(
            source.lexicon.rows(), *columns, strict=True
        )
    ]
    return Table(COLUMNS, rows)


def cluster_sound(source: Reviewed, cluster: int, most: int, files: clips.Files) -> bytes:
    """Gives its most typical fragments in turn, as a WAV file."""
    stretches = clips.stretches_of(source.lexicon, rows=source.best_rows(cluster)[:most])
    sounds = clips.read_stretches(files, stretches, lambda _, own: own, Context(threads=1))
    gap = np.zeros(round(GAP * SAMPLE_RATE), np.float32)
    return clips.as_wav(np.concatenate([part for own in sounds for part in (own, gap)]))


def player(wav: bytes) -> str:
    return f'<audio controls src="data:audio/wav;base64,{base64.b64encode(wav).decode()}"></audio>'


def cluster_table(source: Reviewed) -> str:
    """Gives the leading clusters as HTML. Each plays, if the audio is at hand."""
    run, leading = source.run, list(source.lexicon.clusters)[:LEADING]
    rows = [row for cluster in leading for row in source.best_rows(cluster)[:PLAYED]]
    wanted = [stretch.recording for stretch in clips.stretches_of(source.lexicon, rows=rows)]
    try:
        files = clips.locate(run, wanted, (), Context()) if clips.has_audio(run.corpus) else None
    except InputError:
        files = None
    lines = ["<th>cluster</th><th>name</th><th>size</th><th>speakers</th><th>seconds</th><th></th>"]
    for s in summarise(source.lexicon, run.gold, leading):
        cells = s.cluster, source.form(s.cluster) or s.word or "", s.size, s.speakers, s.duration
        sound = player(cluster_sound(source, s.cluster, PLAYED, files)) if files else "no audio"
        lines.append("".join(f"<td>{escape(str(c))}</td>" for c in cells) + f"<td>{sound}</td>")
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    caption = f"<caption>{escape(repr(run))}</caption>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>'
