"""Decodes audio and video files to mono at 16 kHz, a block at a time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr

from .data import SAMPLE_RATE, Floats
from .errors import InputError

# Of files that differ in suffix alone, an annotation is given to the one that comes first here.
SOUND_SUFFIXES = (".wav", ".flac", ".aif", ".aiff", ".sph", ".ogg", ".opus", ".mp3")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv")
SUFFIXES = (*SOUND_SUFFIXES, ".m4a", ".aac", ".wma", *VIDEO_SUFFIXES)
BLOCK_SECONDS = 30
# A container's clock may part from the count of samples by this many seconds before it is obeyed.
CLOCK_TOLERANCE = 0.05


class Header(NamedTuple):
    duration: float
    rate: int
    channels: int


def is_audio(path: Path) -> bool:
    """A corpus may hold features alone."""
    return path.suffix.lower() not in (".npy", ".npz")


def _unreadable(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} cannot be read as audio ({reason.rstrip('.') or 'it is damaged'}). Convert it to "
        "WAV or FLAC, or move it out of the corpus."
    )


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read of a seekable file, which makes FLAC decode parts again."""

    def seekable(self) -> bool:
        return False


class _SoundFile:
    def __init__(self, file: soundfile.SoundFile) -> None:
        self.file = file
        self.header = Header(file.frames / file.samplerate, file.samplerate, file.channels)

    def blocks(self, start: int) -> Iterator[Floats]:
        if start:
            self.file.seek(min(start * self.header.rate, self.file.frames))
        # An MP3's header overstates its length, so read until nothing comes.
        size = BLOCK_SECONDS * self.header.rate
        while len(block := self.file.read(size, "float32", always_2d=True)):
            yield block


class _Container:
    """The first sound track, on the clock that a player shows."""

    def __init__(self, container: Any) -> None:
        self.container, self.track = container, container.streams.audio[0]
        self.origin = (container.start_time or 0) / 1e6
        codec, seconds = self.track.codec_context, (container.duration or 0) / 1e6
        self.header = Header(seconds, codec.sample_rate, codec.layout.nb_channels)

    def blocks(self, start: int) -> Iterator[Floats]:
        import av

        rate, pieces = self.header.rate, []
        if start:
            self.container.seek(round((self.origin + start - 1) * 1e6))
        to_float = av.AudioResampler("fltp")
        position = flushed = start * rate
        for coded in self.container.decode(self.track):
            for frame in to_float.resample(coded):
                samples: Any = frame.to_ndarray().T
                due = position if frame.time is None else round((frame.time - self.origin) * rate)
                if position == start * rate or abs(due - position) > CLOCK_TOLERANCE * rate:
                    gap = np.clip(due - position, 0, self.header.duration * rate)
                    samples = np.pad(samples[max(position - due, 0) :], ((int(gap), 0), (0, 0)))
                pieces.append(samples)
                position += len(samples)
            if position - flushed >= BLOCK_SECONDS * rate:
                yield np.concatenate(pieces)
                pieces, flushed = [], position
        if pieces:
            yield np.concatenate(pieces)


@contextmanager
def _opened(path: Path) -> Iterator[_SoundFile | _Container]:
    if path.suffix.lower() not in SUFFIXES[len(SOUND_SUFFIXES) :]:
        try:
            # As bytes, a name that is not valid in the locale's encoding opens too.
            with _Stream(os.fsencode(path)) as file:
                yield _SoundFile(file)
        except soundfile.LibsndfileError as error:
            raise _unreadable(path, error.error_string) from None
        return
    try:
        import av
    except ImportError:
        raise InputError(
            f"{path} needs the av extra: pip install 'pywordseg-speech[av]'."
        ) from None
    try:
        # A playlist under a video's name must not reach the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.audio:
                raise _unreadable(path, "it has no sound track")
            yield _Container(container)
    except (av.FFmpegError, ValueError) as error:
        raise _unreadable(path, getattr(error, "strerror", None) or str(error)) from None


def read_header(path: Path) -> Header:
    with _opened(path) as file:
        # A FLAC file that was cut short would otherwise fail only in the middle of the work.
        if isinstance(file, _SoundFile) and file.file.format == "FLAC" and file.file.frames:
            file.file.seek(file.file.frames - 1)
        return file.header


def _mix(block: Floats) -> Floats:
    """The channels' mean. One that is wired the wrong way round is inverted, or it would cancel."""
    if block.shape[1] == 1:
        return block[:, 0]
    products = block.T @ block
    loudest = products.diagonal().argmax()
    inverted = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products[loudest, loudest])
    weights: Floats = (np.where(inverted, -1, 1) / block.shape[1]).astype(np.float32)
    return block @ weights


def read_blocks(path: Path, channel: int = 0, start: int = 0) -> Iterator[Floats]:
    """From a whole second on. Channels count from 1, and 0 is their mix."""
    with _opened(path) as file:
        resampler = None
        if file.header.rate != SAMPLE_RATE:
            resampler = soxr.ResampleStream(file.header.rate, SAMPLE_RATE, 1)
        for block in file.blocks(start):
            mono = np.ascontiguousarray(block[:, channel - 1]) if channel else _mix(block)
            if not np.isfinite(mono).all():
                raise InputError(f"{path} holds samples that are not numbers. Export it again.")
            yield resampler.resample_chunk(mono) if resampler else mono
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_range(path: Path, channel: int, first: int, end: int | None) -> Iterator[Floats]:
    """Blocks from one sample to another. Decoding starts a second early, for codecs to settle."""
    start = max(first // SAMPLE_RATE - 1, 0)
    position = start * SAMPLE_RATE
    for block in read_blocks(path, channel, start):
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


def read_spans(path: Path, channel: int, spans: list[tuple[float, float]]) -> Iterator[Floats]:
    """The audio of spans in seconds, in order of their starts. Long gaps are not decoded."""
    breaks = [
        k for k in range(len(spans)) if not k or spans[k][0] - spans[k - 1][1] > BLOCK_SECONDS
    ]
    for first, end in zip(breaks, [*breaks[1:], len(spans)], strict=False):
        start = max(int(spans[first][0]) - 1, 0)
        samples = np.rint((np.array(spans[first:end]) - start) * SAMPLE_RATE).astype(np.int64)
        yield from slices(read_blocks(path, channel, start), samples.tolist())
