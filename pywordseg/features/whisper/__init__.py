"""The features of the pretrained preset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import field_validator

from ...data import Clip, Floats, Frames, Recording
from ...parallel.context import Context
from ...plugin.protocols import Plugin
from ..cmvn import z_scores
from ..mfcc import DIMS, Mfcc, voice_warps
from .model import Encoder, load, unload
from .packing import STEP, encode_in_windows, without_positions

MODEL, REVISION = "Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1"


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

    def cost(self, hours: float) -> float:
        return 45 * hours

    def fingerprint(self, recording: Recording) -> str:
        return self._encoder().sha256

    def extract(self, clip: Clip) -> Floats:
        return self.extract_many([clip], Context(threads=1))[0]

    def extract_many(self, clips: Sequence[Clip], context: Context) -> list[Floats]:
        """The columns are the MFCCs, the encoder's values, and the position in its window."""
        encoded = encode_in_windows([clip.samples for clip in clips], self._encoder(), context)
        for k, (clip, values) in enumerate(zip(clips, encoded, strict=True)):
            cepstra = Mfcc().extract(clip).take(np.arange(2 * len(values)), axis=0, mode="clip")
            encoded[k] = np.hstack([(cepstra[::2] + cepstra[1::2]) / 2, values])
        return encoded

    def normalise(self, frames: Frames, context: Context) -> Frames:
        unload()  # The encoder is done, and matching needs its memory.
        cepstra = replace(frames, values=frames.values[:, :DIMS])
        centred = replace(frames, values=without_positions(frames.values, context, DIMS))
        values = z_scores(centred, context, voice_warps(cepstra, context))
        return replace(frames, values=values, streams=(DIMS, values.shape[1] - DIMS))
