"""The finished parts of an unfinished run, as files named by a hash of all they depend on."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .atomic import replace_file

Arrays = dict[str, NDArray[Any]]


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
    replace_file(folder / f"{key}.npz", pack(arrays))
