"""The finished parts of an unfinished run, as files named by a hash of all they depend on."""

import hashlib
import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import output
from .scratch import pieces

Arrays = dict[str, NDArray[Any]]


def digest(*parts: object) -> str:
    """Of arrays, and of anything that JSON can hold."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.dtype}{part.shape}".encode())
            for piece in pieces(part):
                total.update(np.ascontiguousarray(piece).data)
        else:
            total.update(f"{json.dumps(part, default=str)}\n".encode())
    return total.hexdigest()[:32]


def as_arrays(value: object) -> Arrays:
    """For a result that JSON can hold."""
    return {"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def from_arrays(arrays: Arrays) -> Any:
    return json.loads(arrays["json"].tobytes())


def load(folder: Path, key: str) -> Arrays | None:
    """None also for a file that a power cut has damaged, which its checksums give away."""
    with (
        suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        (folder / f"{key}.npz").open("rb") as file,
    ):
        return dict(np.load(file))
    return None


def pack(arrays: Arrays) -> bytes:
    out = io.BytesIO()
    np.savez(out, allow_pickle=False, **arrays)
    return out.getvalue()


def save(folder: Path, key: str, arrays: Arrays) -> None:
    output.replace_file(folder / f"{key}.npz", pack(arrays))
