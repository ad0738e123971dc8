"""Figures of a run's clusters."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import ShortTimeFFT, get_window

from ..data import SAMPLE_RATE, Floats, Lexicon
from .figure import GREY, axes_of, colours, drawing

COLUMNS, DEPTH, HIGHEST = 4, 55, 6000
MOST_NAMED_RECORDINGS = 12


def spectrograms(title: str, sounds: Sequence[Floats], names: Sequence[str]) -> Figure:
    """All have one scale of time."""
    rows, columns = -(-len(sounds) // COLUMNS), min(len(sounds), COLUMNS)
    transform = ShortTimeFFT(get_window("hann", 128), 16, SAMPLE_RATE, mfft=256)
    with drawing(0.8 + 2.2 * columns, 0.8 + 1.6 * rows) as figure:
        figure.suptitle(title)
        for k, (samples, name) in enumerate(zip(sounds, names, strict=True)):
            axes = figure.add_subplot(rows, columns, k + 1)
            emphasised = np.pad(samples[1:] - 0.95 * samples[:-1], (0, max(128 - len(samples), 0)))
            levels = 10 * np.log10(transform.spectrogram(emphasised) + 1e-12)
            extent = transform.extent(len(emphasised))
            floor = levels.max() - DEPTH
            axes.imshow(levels, "Greys", origin="lower", aspect="auto", extent=extent, vmin=floor)
            axes.set(xlim=(0, max(map(len, sounds)) / SAMPLE_RATE), ylim=(0, HIGHEST))
            axes.set_title(name, size=8)
            axes.set(xlabel="s" * (k + columns >= len(sounds)), ylabel="Hz" * (k % columns == 0))
    return figure


def match(title: str, picture: Mapping[str, Any], names: Sequence[str]) -> Figure:
    """`picture` is what the page draws a match from."""
    cells = np.frombuffer(base64.b64decode(picture["cells"]), np.uint8).reshape(picture["shape"])
    across, up = picture["axes"]
    with drawing(5.5, 5.5) as figure:
        axes = axes_of(figure, title, *(f"{name} (s)" for name in names))
        extent = across["start"], across["end"], up["start"], up["end"]
        axes.imshow(cells.T, "gray", origin="lower", extent=extent, vmin=0, vmax=255)
        path = np.reshape(picture["path"], (-1, 2)) + np.array([across["start"], up["start"]])
        axes.plot(*path.T, color=colours(2)[1], linewidth=2)
        for side, own in (
            (axes.secondary_xaxis("top"), across),
            (axes.secondary_yaxis("right"), up),
        ):
            words = [(a + b) / 2 for a, b, _ in own["words"]], [word for *_, word in own["words"]]
            side.set_ticks(*words)
        axes.set(xlim=extent[:2], ylim=extent[2:])
    return figure


def timeline(lexicon: Lexicon, names: Mapping[int, str]) -> Figure:
    """The recordings are laid end to end."""
    corpus = lexicon.corpus
    origins = np.cumsum([0, *(recording.duration for recording in corpus.recordings)]) / 60
    recording = [corpus.utterances[k].recording for k in lexicon.utterance.tolist()]
    minutes = origins[recording] + lexicon.start / 60
    with drawing(8, 1.6 + 0.25 * len(names)) as figure:
        axes = axes_of(figure, "Where clusters occur", "minutes, with the recordings end to end")
        events = [minutes[lexicon.clusters[cluster]] for cluster in names]
        axes.eventplot(events, linelengths=0.7, colors=colours(1))
        axes.set_yticks(range(len(names)), list(names.values()))
        axes.set(xlim=(0, origins[-1]), ylim=(len(names) - 0.5, -0.5))
        if len(corpus.recordings) <= MOST_NAMED_RECORDINGS:
            axes.vlines(origins[1:-1], -0.5, len(names), GREY, linewidths=0.5)
            ids = [each.id[-20:] for each in corpus.recordings]
            top = axes.secondary_xaxis("top")
            top.set_ticks((origins[1:] + origins[:-1]) / 2, ids, size=7, rotation=45)
    return figure
