"""The built-in presets."""

from .interfaces import Preset

DEFAULT = Preset(
    "The most whole words in the least time, with nothing to tune.",
    features="mfcc",
    matcher="seed-extend",
    clusterer="leiden",
)

MCINNES_GOLDWATER = Preset(
    "McInnes and Goldwater's (2011) incremental segmental DTW, with the paper's values.",
    features="mfcc-5ms",
    matcher="cpp-segdtw",
    clusterer="newman-ratio",
)
