"""The data for McInnes and Goldwater's Figure 1: a match's distance matrix, bands and path."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Clip, Frames
from ..dtw.search import Dtw
from ..errors import PywordsegError
from ..graph import inner_edges, lexicon_order
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.stage import configure_as_recorded
from ..results.clips import Stretch, muted, read_stretches, stretches_of
from ..results.run import Run
from ..scoring.overlap import Transcription, overlapping
from ..stages.frontend.clips import with_clips
from .sound import Audible

LEADING = range(1, 31)
MARGIN = 0.25
# This much audio around each fragment stands in for the corpus when features are normalised.
SURROUNDINGS = 1.5
MOST_PIXELS = 200


def best_matches(
    run: Run, rejected: set[int], clusters: Sequence[int] = LEADING
) -> dict[int, tuple[int, int]]:
    """For each of these clusters, the two rows of the lexicon that its best edge joins."""
    graph, order = run.graph, lexicon_order(run.graph.fragments, run.clusters)
    row = np.zeros(len(run.clusters), np.int64)
    row[order] = np.arange(len(order))
    cluster = run.clusters[graph.edges[:, 0]]
    wanted = np.flatnonzero(inner_edges(run.clusters, graph) & np.isin(cluster, clusters))
    wanted = wanted[~np.isin(row[graph.edges[wanted]], list(rejected)).any(axis=1)]
    ranked = wanted[np.lexsort((-graph.distortion[wanted], graph.similarity[wanted]))]
    return {
        int(cluster[e]): (int(row[graph.edges[e, 0]]), int(row[graph.edges[e, 1]])) for e in ranked
    }


def _frames(run: Run, clips: list[Clip], speakers: list[int], context: Context) -> Frames:
    def made_by(record: dict[str, Any]) -> Frames:
        features = configure_as_recorded("features", record)
        return contracts.normalise(features, with_clips(None, clips, speakers, features), context)

    own = run.record["options"]["features"]
    # A run folder may come from anyone, so a module that it names is not imported for a picture.
    # Nor is a model run for one.
    if ":" not in own["name"] and not run.record.get("fingerprints"):
        with suppress(PywordsegError):
            return made_by(own)
    return made_by({"name": "mfcc"})  # The page says which features it shows.


def _axis(
    run: Run, transcription: Transcription | None, row: int, start: float, end: float
) -> dict[str, Any]:
    axis: dict[str, Any] = {"row": row, "start": start, "end": end, "words": [], "phones": []}
    for name in ("words", "phones") if transcription else ():
        assert transcription
        tier = getattr(run.gold, name)
        held = overlapping(tier, transcription.track[[row]], np.array([start]), np.array([end]))
        axis[name] = [
            (tier.start[k], tier.end[k], tier.labels[tier.label[k]])
            for k in range(held.first[0], held.end[0])
        ]
    return axis


def draw(
    run: Run,
    matches: dict[int, tuple[int, int]],
    files: dict[int, Path],
    audible: Audible,
    context: Context,
) -> dict[int, dict[str, Any]]:
    if not matches:
        return {}
    lexicon, rows = run.lexicon, [row for pair in matches.values() for row in pair]
    everywhere = stretches_of(lexicon, SURROUNDINGS)
    stretches: list[Stretch] = []
    for row in rows:
        own, wide = run.corpus.utterances[lexicon.utterance[row]], everywhere[row]
        stretches.append(
            wide._replace(start=max(wide.start, own.start), end=min(wide.end, own.end))
        )

    def clip(k: int, samples: Any) -> Clip:
        samples = muted(samples, stretches[k], audible[stretches[k][:2]])
        return Clip(samples, run.corpus.recordings[stretches[k].recording], stretches[k].start)

    speakers = run.corpus.speaker_index[lexicon.utterance[rows]].tolist()
    frames = _frames(run, read_stretches(files, stretches, clip, context), speakers, context)
    origins = np.array([stretch.start for stretch in stretches])[:, None]
    times = np.column_stack([lexicon.start[rows], lexicon.end[rows]]) - origins
    inner, outer = (
        np.rint((times + np.array([-margin, margin])) / frames.step)
        .astype(np.int64)
        .clip([0, 1], frames.lengths[:, None] - [1, 0])
        for margin in (0, MARGIN)
    )
    dtw, firsts = Dtw(frames.values), frames.offsets[:-1, None]
    transcription = Transcription(lexicon, run.gold) if run.gold else None
    pictures = {}
    for k, cluster in enumerate(matches):
        pair = [2 * k, 2 * k + 1]
        cells = dtw.distances((firsts + outer)[pair])
        path = dtw.trace_whole((firsts + inner)[pair]).steps + (inner - outer)[pair, 0]
        stride = max(cells.shape) // MOST_PIXELS + 1
        cells = cells[::stride, ::stride]
        shades = (255 * cells / (np.quantile(cells, 0.8) + 1e-9)).clip(0, 255).astype(np.uint8)
        edges = (origins + outer * frames.step).round(3).tolist()
        pictures[cluster] = {
            "axes": [_axis(run, transcription, rows[side], *edges[side]) for side in pair],
            "shape": shades.shape,
            "cells": base64.b64encode(shades.tobytes()).decode(),
            "path": ((path + 0.5) * frames.step).round(3).tolist(),
            "radius": run.record["options"]["matcher"].get("band_radius"),
            "features": frames.name,
        }
    return pictures
