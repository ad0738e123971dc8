"""What this installation is made of."""

import platform
from functools import cache
from importlib import metadata
from typing import Any

from . import _core
from .errors import OptionError

DISTRIBUTION = "pywordseg-speech"


def build_info() -> dict[str, str | bool]:
    """The version, the instruction set in use, and whether OpenMP was compiled in."""
    try:
        simd = _core.instruction_set()
    except ValueError as error:
        raise OptionError(str(error)) from None
    return {"version": metadata.version(DISTRIBUTION), "simd": simd, "openmp": _core.OPENMP}


def software() -> dict[str, Any]:
    """All of it that can change a result."""
    return {"build": build_info(), "versions": dict(_libraries())}


@cache
def _libraries() -> dict[str, str]:
    names = ("numpy", "av", "soundfile", "soxr", "webrtcvad-wheels", "faiss-cpu", "igraph")
    return {"python": platform.python_version(), **{n: metadata.version(n) for n in names}}
