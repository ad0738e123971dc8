"""Decodes audio files to mono at 16 kHz, a block at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from .data import SAMPLE_RATE, Floats
from .errors import InputError

SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".sph", ".aif", ".aiff")
BLOCK_SECONDS = 30


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read of a seekable file, which makes FLAC decode parts again."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        # As bytes, a name that is not valid in the locale's encoding opens too.
        with _Stream(os.fsencode(path)) as file:
            yield file
    except soundfile.LibsndfileError as error:
        reason = error.error_string.rstrip(".") or "it is damaged"
        remedy = "Convert it to WAV or FLAC, or move it out of the corpus"
        raise InputError(f"{path} cannot be read as audio ({reason}). {remedy}.") from None


def duration(path: Path) -> float:
    """Seconds, by the file's header."""
    with _opened(path) as file:
        return float(file.frames / file.samplerate)


def _mix(block: Floats) -> Floats:
    """The channels' mean. One that is wired the wrong way round is inverted, or it would cancel."""
    if block.shape[1] == 1:
        return block[:, 0]
    products = block.T @ block
    loudest = products.diagonal().argmax()
    inverted = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products[loudest, loudest])
    weights: Floats = (np.where(inverted, -1, 1) / block.shape[1]).astype(np.float32)
    return block @ weights


def read_blocks(path: Path) -> Iterator[Floats]:
    with _opened(path) as file:
        resampler = None
        if file.samplerate != SAMPLE_RATE:
            resampler = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1)
        # An MP3's header overstates its length, so read until nothing comes.
        while len(block := file.read(BLOCK_SECONDS * file.samplerate, "float32", always_2d=True)):
            if not np.isfinite(block).all():
                raise InputError(f"{path} holds samples that are not numbers. Export it again.")
            yield resampler.resample_chunk(_mix(block)) if resampler else _mix(block)
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
