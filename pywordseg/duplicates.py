"""Finds recordings that are in a corpus twice, even in another format, rate or level."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .data import Floats, Reals

SKETCH = 32
# Codecs pad a file's ends by up to this many envelope frames.
SLACK = 12
SKETCH_CORRELATION = 0.95
# Two readings of one sentence by one speaker stay well under this.
COPY_CORRELATION = 0.99
BACKGROUND_CORRELATION = 0.55
# An envelope that varies less than this many decibels is silence or noise, and says nothing.
LEAST_SPREAD = 3.0
DEPTH = 40.0


def _standard(values: Floats | Reals) -> Floats:
    centred = values - values.mean()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-9), np.float32)


def _sketch(envelope: Floats) -> Floats:
    ends = np.linspace(0, len(envelope), SKETCH + 1).astype(np.int64)
    return _standard(np.add.reduceat(envelope, ends[:-1]) / np.diff(ends))


def _outline(envelope: Floats) -> Floats:
    floored = np.maximum(envelope, envelope.max() - DEPTH)
    return np.asarray(np.convolve(floored, [0.25, 0.5, 0.25], "same"), np.float32)


def _best_fit(part: Floats, whole: Floats) -> tuple[int, float]:
    """The lag at which the part correlates best with the whole, and how well."""
    windows = sliding_window_view(whole - whole.mean(), len(part))[: 2 * SLACK + 1]
    lag = int(np.einsum("ij,j->i", windows, part - part.mean()).argmax())
    return lag, float(_standard(windows[lag]) @ _standard(part))


def _same_background(first: Floats, second: Floats) -> bool:
    """Whether the quietest frames flutter alike. One stimulus, recorded twice, is no copy."""
    level = np.maximum(first[1:], first[:-1])
    quiet = level <= np.quantile(level, 0.2)
    a, b = (np.sign(np.diff(envelope)[quiet]) for envelope in (first, second))
    return bool(not a.any() or _standard(a) @ _standard(b) > BACKGROUND_CORRELATION)


def find_copies(envelopes: Sequence[Floats], formats: Sequence[str]) -> dict[int, int]:
    """Each copy's earliest original, from each recording's level in decibels every 10 ms."""
    levels = {k: _outline(e) for k, e in enumerate(envelopes) if len(e) > 2 * SLACK + SKETCH}
    order = sorted(
        (k for k in levels if levels[k].std() > LEAST_SPREAD), key=lambda k: len(levels[k])
    )
    lengths = np.array([len(levels[k]) for k in order])
    sketches = np.array([_sketch(levels[k]) for k in order])
    originals: dict[int, int] = {}
    for place, end in enumerate(np.searchsorted(lengths, lengths + SLACK, side="right")):
        alike = sketches[place + 1 : end] @ sketches[place]
        # The few likeliest are enough: of many copies, each need only find the next.
        for other in np.argsort(-alike, kind="stable")[:3]:
            a, b = order[place], order[place + 1 + other]
            if alike[other] < SKETCH_CORRELATION:
                break
            lag, fit = _best_fit(levels[a][SLACK:-SLACK], levels[b])
            inner = envelopes[a][SLACK:-SLACK]
            # A lossy codec replaces the background, so it counts within one format only.
            if fit > COPY_CORRELATION and (
                formats[a] != formats[b]
                or _same_background(inner, envelopes[b][lag:][: len(inner)])
            ):
                first, second = sorted(_root(originals, k) for k in (a, b))
                if first != second:
                    originals[second] = first
    return {copy: _root(originals, copy) for copy in sorted(originals)}


def _root(originals: dict[int, int], recording: int) -> int:
    while recording in originals:
        recording = originals[recording]
    return recording
