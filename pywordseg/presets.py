"""The built-in presets."""

from .plugin.protocols import Preset

DEFAULT = Preset(
    "Fast, with no model and nothing to tune.",
    features="mfcc",
    matcher="seed-extend",
    clusterer="leiden",
)

PRETRAINED = Preset(
    "The best word list, from a small encoder that learned from transcribed speech.",
    features="whisper",
    matcher="seed-extend",
    clusterer="leiden",
)

MCINNES_GOLDWATER = Preset(
    "McInnes and Goldwater's (2011) incremental segmental DTW, with the paper's values.",
    features="mfcc-5ms",
    matcher="cpp-segdtw",
    clusterer="newman-ratio",
)

PARK_GLASS = Preset(
    "Park and Glass's (2008) exhaustive segmental DTW, which McInnes and Goldwater built on.",
    features="mfcc-whitened",
    matcher="cpp-lcma",
    clusterer="newman-difference",
)

ONLINE = Preset(
    "The learner that McInnes and Goldwater propose: one template a pattern, and no second pass.",
    features="mfcc-5ms",
    matcher="prototypes",
    clusterer="components",
)
