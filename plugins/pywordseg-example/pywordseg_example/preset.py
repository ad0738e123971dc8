from pywordseg import Preset

EXAMPLE = Preset(
    "The example plugins together: a baseline without DTW.",
    features="log-bands",
    matcher="rigid-windows",
    clusterer="stars",
    evaluators=("zerospeech", "edge-error"),
    options={"matcher.length": 0.45},
)
