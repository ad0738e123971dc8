"""What this installation is made of."""

from importlib import metadata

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
