"""Features from one layer of a self-supervised speech model."""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar
from zipfile import BadZipFile

import numpy as np
import platformdirs
from numpy.typing import NDArray
from pydantic import Field, field_validator

from pywordseg import Clip, Context, Frames, Plugin, Recording, without_positions, z_scores

if TYPE_CHECKING:
    from .encoder import Encoder


class SelfSupervised(Plugin):
    """One layer of a wav2vec 2.0, HuBERT, WavLM or Whisper model, z-scored for each speaker."""

    keep_frames: ClassVar[bool] = True

    model: str = "microsoft/wavlm-base-plus"
    """A name on the Hugging Face hub, or a folder."""
    layer: int | None = Field(None, ge=0)
    """Counted from 1; 0 is the input to the first. Default: two thirds of the way up, and
    Whisper's last."""
    chunk: float = Field(20, ge=1, le=120)
    """Longer audio goes through the model in pieces of this many seconds."""
    device: str = "auto"
    """A torch device. auto takes a GPU if there is one."""
    cache: str = "auto"
    """The folder that keeps computed features, or off. auto is the user's cache folder."""

    @field_validator("model")
    @classmethod
    def _anywhere(cls, model: str) -> str:
        """Workers on other machines start in other folders."""
        return str(Path(model).absolute()) if Path(model).is_dir() else model

    def _encoder(self) -> "Encoder":
        from .encoder import load

        return load(self.model, self.layer, self.device)

    @property
    def step(self) -> float:
        return self._encoder().step

    def fingerprint(self, recording: Recording) -> str:
        """Changes with the weights, which a name or a folder may come to hold."""
        return self._encoder().fingerprint

    def _file(self, clips: Sequence[Clip]) -> Path | None:
        if self.cache == "off":
            return None
        lengths = [len(clip.samples) for clip in clips]
        digest = hashlib.sha256(f"{self._encoder().fingerprint} {self.chunk} {lengths}".encode())
        for clip in clips:
            digest.update(np.ascontiguousarray(clip.samples).data)
        usual = platformdirs.user_cache_path("pywordseg-ssl")
        return Path(usual if self.cache == "auto" else self.cache, f"{digest.hexdigest()}.npz")

    def _together(self, clips: Sequence[Clip], context: Context) -> list[NDArray[np.float32]]:
        if file := self._file(clips):
            with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(file) as stored:
                return [np.asarray(values, np.float32) for values in stored.values()]
        encoded = self._encoder().encode([clip.samples for clip in clips], self.chunk, context)
        # They are rounded whether or not they are stored, so that the cache changes no result.
        rounded = [values.astype(np.float16) for values in encoded]
        if file:
            _store(file, rounded)
        return [values.astype(np.float32) for values in rounded]

    def extract(self, clip: Clip) -> NDArray[np.float32]:
        return self._together([clip], Context(threads=1))[0]

    def extract_many(self, clips: Sequence[Clip], context: Context) -> list[NDArray[np.float32]]:
        """Whisper's clips share their windows. Other models' are encoded, and cached, one by
        one."""
        batches = [clips] if self._encoder().is_windowed else [[clip] for clip in clips]
        return [values for batch in batches for values in self._together(batch, context)]

    def normalise(self, frames: Frames, context: Context) -> Frames:
        if self._encoder().is_windowed:
            frames = replace(frames, values=without_positions(frames.values, context))
        return replace(frames, values=z_scores(frames, context))


def _store(file: Path, values: Sequence[NDArray[np.float16]]) -> None:
    """For the user's eyes alone: speech can be rebuilt from these. A full cache only costs time."""
    aside = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    with suppress(OSError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            aside.touch(0o600)
            with aside.open("wb") as out:
                np.savez(out, *values)
            aside.replace(file)
        finally:
            aside.unlink(missing_ok=True)
