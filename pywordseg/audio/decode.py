"""Decodes audio and video files to mono at 16 kHz, a block at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Protocol

import numpy as np
import soxr

from ..data import SAMPLE_RATE, Floats
from ..errors import InputError
from . import sound_file
from .track import Block, Header

# Of files that differ in suffix alone, an annotation is given to the one that comes first here.
LOSSLESS_SUFFIXES = (".wav", ".flac", ".aif", ".aiff", ".sph")
SOUND_FILE_SUFFIXES = (*LOSSLESS_SUFFIXES, ".ogg", ".opus")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv")
CONTAINER_SUFFIXES = (".mp3", ".m4a", ".aac", ".wma", *VIDEO_SUFFIXES)
SUFFIXES = (*SOUND_FILE_SUFFIXES, *CONTAINER_SUFFIXES)
BLOCK_SECONDS = 30
# Across a longer gap between two spans, seeking is quicker than decoding.
LONGEST_GAP = 30


class _Decoder(Protocol):
    def header(self) -> Header: ...
    def blocks(self, start: float, seconds: int) -> Iterator[Block]: ...


def is_audio(path: Path) -> bool:
    """A corpus may hold features alone."""
    return path.suffix.lower() not in (".npy", ".npz")


@contextmanager
def _opened(path: Path) -> Iterator[_Decoder]:
    try:
        if not path.stat().st_size:
            raise InputError("this file is empty. Copy it again, or move it away.", path)
        if path.suffix.lower() not in CONTAINER_SUFFIXES:
            with sound_file.opened(path) as sound:
                if sound:
                    yield sound
                    return
    except OSError as error:
        raise InputError(f"this cannot be read: {error.strerror}.", path) from None
    from .container import Container

    yield Container(path)


def read_header(path: Path) -> Header:
    with _opened(path) as file:
        return file.header()


def mix(block: Floats) -> Floats:
    """Averages the channels. One that is wired the wrong way round is inverted first, or it would
    cancel the others."""
    if block.shape[1] == 1:
        return block[:, 0]
    products = block.T @ block
    loudest = products.diagonal().argmax()
    inverted = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products[loudest, loudest])
    weights: Floats = (np.where(inverted, -1, 1) / block.shape[1]).astype(np.float32)
    return np.asarray(block @ weights)


def read_blocks(
    path: Path, channel: int = 0, start: int = 0, seconds: int = BLOCK_SECONDS
) -> Iterator[Floats]:
    """Decodes from a whole second on, in blocks of so many seconds. Channels count from 1, and 0 is
    their mix."""
    with _opened(path) as file:
        # Files that were joined end to end may change their rate.
        for rate, blocks in groupby(file.blocks(start, seconds), key=lambda block: block.rate):
            resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1) if rate != SAMPLE_RATE else None
            for samples, _ in blocks:
                column = min(channel, samples.shape[1]) - 1
                mono = np.ascontiguousarray(samples[:, column]) if channel else mix(samples)
                if not np.isfinite(mono).all():
                    message = "this holds samples that are not numbers. Export it again."
                    raise InputError(message, path)
                yield resampler.resample_chunk(mono) if resampler else mono
            if resampler:
                yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_range(path: Path, channel: int, first: int, end: int | None) -> Iterator[Floats]:
    """Blocks from one sample to another. Decoding starts a second early, for codecs to settle."""
    start = max(first // SAMPLE_RATE - 1, 0)
    position = start * SAMPLE_RATE
    seconds = min(BLOCK_SECONDS, end // SAMPLE_RATE + 2 - start) if end else BLOCK_SECONDS
    for block in read_blocks(path, channel, start, seconds):
        yield block[max(first - position, 0) : end and end - position]
        position += len(block)
        if end and position >= end:
            return


def slices(blocks: Iterable[Floats], spans: Iterable[Sequence[int]]) -> Iterator[Floats]:
    """The samples of each span, which must be in order of their starts."""
    stream, held, origin = iter(blocks), np.zeros(0, np.float32), 0
    for first, end in spans:
        while origin + len(held) < end and (block := next(stream, None)) is not None:
            passed = min(first - origin, len(held))
            held, origin = np.concatenate([held[passed:], block]), origin + passed
        yield held[first - origin : end - origin]


def read_spans(path: Path, channel: int, spans: Sequence[Sequence[float]]) -> Iterator[Floats]:
    """Decodes spans in seconds, which must be in order of their starts. Long gaps are skipped."""
    samples = np.rint(np.reshape(spans, (-1, 2)) * SAMPLE_RATE).astype(np.int64)
    breaks = np.flatnonzero(samples[1:, 0] - samples[:-1, 1] > LONGEST_GAP * SAMPLE_RATE) + 1
    for run in np.split(samples, breaks) if len(samples) else ():
        first = int(run[0, 0])
        yield from slices(read_range(path, channel, first, int(run.max())), (run - first).tolist())


def lag(whole: Floats, part: Floats) -> int:
    """Gives the sample of `whole` at which `part` fits best, by cross-correlation."""
    size = 1 << (len(whole) + len(part)).bit_length()
    fit = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(part, size).conj(), size)
    best = int(np.abs(fit).argmax())
    return best if best < len(whole) else best - size
