"""Figures, drawn by matplotlib. Only this module can be imported without the plots extra."""

from importlib.util import find_spec

MISSING = "Figures need matplotlib: pip install 'pywordseg-speech[plots]'"


def can_plot() -> bool:
    return find_spec("matplotlib") is not None
