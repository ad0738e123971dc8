"""The raw features that a run keeps, in files of a bounded size."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..data import Frames
from ..errors import InputError
from ..storage.checkpoints import Arrays, pack
from ..storage.memmap import Pile, pieces

FRAMES = "frames"
# Half precision is exact up to 2,048, and has no numbers past this one.
LARGEST_HALF = 65_504


def encode_frames(frames: Frames) -> Iterator[tuple[str, bytes]]:
    """Yields each file's name and contents."""
    parts = 0
    for parts, part in enumerate(pieces(frames.values), 1):
        dtype = np.float16 if np.abs(part).max() < LARGEST_HALF else np.float32
        yield f"{FRAMES}/{parts}.npz", pack({"values": part.astype(dtype)})
    arrays: Arrays = {
        "offsets": frames.offsets,
        "speakers": frames.speakers,
        "loudness": frames.loudness,
    }
    yield f"{FRAMES}/index.npz", pack(arrays | {"speech": frames.speech, "parts": np.array(parts)})


def decode_frames(folder: Path, step: float, name: str) -> Frames:
    try:
        index = dict(np.load(folder / FRAMES / "index.npz"))
        values = Pile(len(index["loudness"]), None)
        for part in range(1, int(index["parts"]) + 1):
            with np.load(folder / FRAMES / f"{part}.npz") as stored:
                values.add(stored["values"].astype(np.float32))
        if values.count != index["offsets"][-1]:
            raise ValueError
        columns = index["speakers"], index["loudness"]
        return Frames(values.rows(), index["offsets"], step, *columns, name, ~index["speech"])
    except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
        message = "these features are damaged. Delete this folder, and they are made again."
        raise InputError(message, folder / FRAMES) from None
