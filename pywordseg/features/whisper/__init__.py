"""The features of the pretrained preset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import field_validator

from ...audio.filters import smoothed
from ...data import Clip, Floats, Frames, Recording
from ...parallel.context import Context
from ...plugin.protocols import Plugin
from ...storage.memmap import pieces, release
from ..cmvn import z_scores
from ..mfcc import DIMS, Mfcc
from .model import Encoder, load
from .packing import STEP, WINDOW_FRAMES, encode_clips

MODEL, REVISION = "Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1"
# The mean at each position in the window is blurred by this many frames, and is drawn towards the
# mean of all by a pseudo-count of this many. They were set by hand, on ljspeech.
POSITION_BLUR, POSITION_PRIOR = 3.0, 1.0


def _position_means(values: Floats) -> Floats:
    """The encoder adds a code of each frame's position, which the last column holds."""
    sums = np.zeros((WINDOW_FRAMES, values.shape[1]))
    for part in pieces(values):
        position = part[:, -1].astype(np.int64)
        order = np.argsort(position, kind="stable")
        seen, firsts = np.unique(position[order], return_index=True)
        sums[seen, :-1] += np.add.reduceat(part[order, :-1], firsts)
        sums[seen, -1] += np.diff(firsts, append=len(order))
    overall = sums.sum(axis=0) / len(values)
    blurred = np.column_stack([smoothed(column, POSITION_BLUR) for column in sums.T])
    blurred += POSITION_PRIOR * overall
    return np.asarray(blurred[:, :-1] / blurred[:, -1:], np.float32)


class Whisper(Plugin):
    """The last layer of Whisper's encoder every 20 ms, beside MFCCs. Whisper learned from
    transcribed speech in many languages, English above all."""

    step: ClassVar[float] = STEP
    keep_frames: ClassVar[bool] = True

    model: str = MODEL
    """A name on the Hugging Face hub, or a folder or a file for those who work offline."""
    revision: str | None = None
    """The hub's commit. Default: a fixed one for the default model, and the newest for others."""
    file: str = "onnx/encoder_model_quantized.onnx"
    """The encoder's file in the model."""

    @field_validator("model")
    @classmethod
    def _anywhere(cls, model: str) -> str:
        """Workers on other machines start in other folders."""
        return str(Path(model).absolute()) if Path(model).exists() else model

    def _encoder(self) -> Encoder:
        pinned = REVISION if self.model == MODEL else "main"
        return load(self.model, self.revision or pinned, self.file)

    def fingerprint(self, recording: Recording) -> str:
        return self._encoder().sha256

    def extract(self, clip: Clip) -> Floats:
        return self.extract_many([clip], Context(threads=1))[0]

    def extract_many(self, clips: Sequence[Clip], context: Context) -> list[Floats]:
        """The columns are the MFCCs, the encoder's values, and the position in its window."""

        def encode(window: Floats) -> Floats:
            context.stop_if_asked()
            return self._encoder()(window)

        extracted = []
        for clip, values in zip(
            clips, encode_clips([c.samples for c in clips], encode), strict=True
        ):
            cepstra = Mfcc().extract(clip).take(np.arange(2 * len(values)), axis=0, mode="clip")
            extracted.append(np.hstack([(cepstra[::2] + cepstra[1::2]) / 2, values]))
        return extracted

    def normalise(self, frames: Frames, context: Context) -> Frames:
        means = _position_means(frames.values[:, DIMS:])
        values = context.array((len(frames.values), frames.values.shape[1] - 1), np.float32)
        warped = Mfcc().normalise(replace(frames, values=frames.values[:, :DIMS]), context).values
        first = 0
        for part in pieces(frames.values):
            rows, first = slice(first, first + len(part)), first + len(part)
            values[rows, :DIMS] = warped[rows]
            values[rows, DIMS:] = part[:, DIMS:-1] - means[part[:, -1].astype(np.int64)]
            release(values)
        scored = z_scores(replace(frames, values=values), context)
        return replace(frames, values=scored, streams=(DIMS, values.shape[1] - DIMS))
