"""The finished parts of an unfinished run, as files named by a hash of all they depend on."""

import io
import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .atomic import replace_file
from .checksums import digest

Arrays = dict[str, NDArray[Any]]
# A block whose result has this key is done again by the next run.
UNSETTLED = "unsettled"


def as_arrays(value: object) -> Arrays:
    """Packs a result that JSON can hold."""
    return {"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def from_arrays(arrays: Arrays) -> Any:
    return json.loads(arrays["json"].tobytes())


def pack(arrays: Arrays) -> bytes:
    out = io.BytesIO()
    np.savez(out, allow_pickle=False, **arrays)
    return out.getvalue()


@dataclass(frozen=True)
class Checkpoints:
    """Without a folder, nothing is kept."""

    folder: Path | None = None
    scope: str = ""
    """A hash of all that the work at hand depends on."""

    def within(self, *parts: object) -> Self:
        return replace(self, scope=digest(self.scope, *parts)) if self.folder else self

    def load(self) -> Arrays | None:
        """Gives what was last saved in this scope. A file that a power cut damaged counts as
        none."""
        if self.folder:
            with (
                suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
                (self.folder / f"{self.scope}.npz").open("rb") as file,
            ):
                return dict(np.load(file))
        return None

    def save(self, arrays: Arrays) -> None:
        if self.folder and UNSETTLED not in arrays:
            _write(self.folder / f"{self.scope}.npz", arrays)


def _write(path: Path, arrays: Arrays) -> None:
    replace_file(path, pack(arrays))
