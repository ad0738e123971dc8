"""The built-in presets."""

from .interfaces import Preset

MCINNES_GOLDWATER = Preset(
    "McInnes and Goldwater's (2011) incremental segmental DTW, with the paper's values.",
    features="mfcc-5ms",
    matcher="cpp-segdtw",
    clusterer="newman-ratio",
)
