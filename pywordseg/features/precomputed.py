"""Features that were made elsewhere."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from ..data import Clip, Floats, Frames, Recording
from ..errors import InputError
from ..formats.text import clean_name
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .cmvn import z_scores

SUFFIXES = (".npy", ".npz")
# A model's window and padding make its frames last this many seconds more or less than the audio.
LENGTH_TOLERANCE = 0.1
# Discrete units become vectors of this size, with this share of each neighbour's.
UNIT_DIMS, UNIT_BLUR = 256, 0.5


@lru_cache(maxsize=16)
def _archive(path: Path, changed: int) -> Any:
    """Opening an archive of thousands of arrays for each would take quadratic time."""
    return np.load(path)


def _array(path: Path, names: tuple[str, ...]) -> NDArray[Any]:
    """A mapped file is not held on to, since Windows would not let anyone write it again."""
    if zipfile.is_zipfile(path):
        return _member(path, path.stat().st_mtime_ns, names)
    return np.asarray(np.load(path, mmap_mode="r"))


@lru_cache(maxsize=16)
def _member(path: Path, changed: int, names: tuple[str, ...]) -> NDArray[Any]:
    stored = _archive(path, changed)
    for name in (
        *names,
        "features",
        *(stored.files if clean_name(path.stem) in names and len(stored) == 1 else ()),
    ):
        if name in stored:
            return np.asarray(stored[name])
    raise InputError(f"{path} has no array named '{names[0]}' or 'features'.")


def _are_units(values: NDArray[Any]) -> bool:
    """A text file's round trip leaves units as floats."""
    return values.shape[1] == 1 and not np.any(values[:: len(values) // 1000 + 1] % 1)


@lru_cache(1 << 16)
def _code(unit: int) -> Floats:
    return np.random.default_rng(unit % 2**64).standard_normal(UNIT_DIMS, np.float32)


def _unit_vectors(units: NDArray[Any]) -> Floats:
    """Any two random codes are about equally far apart, however many units there are. A blur lets a
    unit that comes a frame early or late still count."""
    codes = np.array([_code(int(unit)) for unit in units.tolist()], np.float32).reshape(
        -1, UNIT_DIMS
    )
    rows = np.arange(len(codes))
    return codes + UNIT_BLUR * sum(codes.take(rows + k, axis=0, mode="clip") for k in (-1, 1))


class Precomputed(Plugin):
    """Each recording's frames from an array with a row a frame: NAME.npy, NAME.npz, or the array
    NAME in one .npz file. A single column of whole numbers is discrete units."""

    helper_processes: ClassVar[bool] = True

    path: Annotated[Path, AfterValidator(Path.absolute)] | None = None
    """A folder of such files, or one .npz file. Default: beside each recording."""
    step: float = Field(0.01, ge=0.001, le=0.2)
    """Seconds from one frame to the next. It must be given if the corpus has no audio."""
    z_score: bool = True
    """Give each dimension zero mean and unit variance for each speaker."""

    def stored(self, files: Sequence[Path]) -> list[tuple[str, Path]]:
        arrays = [file for file in files if file.suffix.lower() in SUFFIXES]
        if arrays and "step" not in self.model_fields_set:
            raise InputError("Without audio, give the frames' step: --set features.step=0.02.")
        if len(arrays) == 1 and zipfile.is_zipfile(arrays[0]):
            with zipfile.ZipFile(arrays[0]) as archive:
                names = [name.removesuffix(".npy") for name in archive.namelist()]
            if len(names) > 1 and "features" not in names:
                return [(name, arrays[0]) for name in names]
        return [("", file) for file in arrays]

    def source(self, recording: Recording) -> Path:
        audio = recording.path or Path(recording.id)
        if audio.suffix.lower() in SUFFIXES or (self.path and self.path.is_file()):
            return self.path or audio
        folder = self.path or audio.parent
        names = (recording.id, f"{audio.parent.name}/{audio.stem}", audio.stem)
        for file in (folder / f"{name}{suffix}" for name in names for suffix in SUFFIXES):
            if file.is_file():
                return file
        raise InputError(
            f"{audio} has no features: there is no {audio.stem}.npy or .npz in {folder}."
        )

    def fingerprint(self, recording: Recording) -> str:
        status = (file := self.source(recording)).stat()
        return f"{file} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def _frames(self, recording: Recording) -> NDArray[Any]:
        file = self.source(recording)
        names = (recording.id, clean_name(recording.path.stem if recording.path else ""))
        try:
            values = _array(file, names)
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            raise InputError(f"{file} is not an array of numbers that NumPy saved.") from None
        values = values[0] if values.ndim == 3 and len(values) == 1 else values
        if values.ndim == 1 or (
            values.ndim == 2 and len(values) == 1 and values.dtype.kind in "iu"
        ):
            values = values.reshape(-1, 1)
        if values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
            raise InputError(
                f"{file} holds {values.dtype} of shape {values.shape}, not rows of numbers."
            )
        return values

    def inspect(self, recording: Recording) -> Recording:
        values = self._frames(recording)
        seconds, file = len(values) * self.step, self.source(recording)
        if not np.isfinite(values).all():
            raise InputError(f"{file} holds NaN or infinity.")
        if not recording.duration:
            return recording._replace(duration=seconds)
        if abs(seconds - recording.duration) > LENGTH_TOLERANCE + 2 * self.step:
            raise InputError(
                f"{file} has {len(values)} frames for {recording.duration:.2f} s, which is a step "
                f"of {recording.duration / len(values):.3f} s and not {self.step}. Set "
                "features.step, or transpose the array if its frames are columns."
            )
        return recording

    def extract(self, clip: Clip) -> Floats:
        first, count = round(clip.start / self.step), round((clip.end - clip.start) / self.step)
        values = self._frames(clip.recording)
        own = values[np.arange(first, first + count).clip(max=len(values) - 1)]
        return _unit_vectors(own[:, 0]) if _are_units(values) else np.asarray(own, np.float32)

    def normalise(self, frames: Frames, context: Context) -> Frames:
        return replace(frames, values=z_scores(frames, context)) if self.z_score else frames
