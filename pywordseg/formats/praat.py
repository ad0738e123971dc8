"""Praat's own code, through parselmouth, which has no wheel for some platforms."""

from functools import cache
from importlib.util import find_spec

MISSING = "needs Praat's code: pip install praat-parselmouth"


@cache
def has_praat() -> bool:
    return find_spec("parselmouth") is not None
