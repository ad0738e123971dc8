from collections import defaultdict
from typing import ClassVar

import numpy as np

from pywordseg import Alignment, Context, Lexicon, Plugin


class EdgeError(Plugin):
    """The median seconds from a fragment's start and end to the nearest word edge."""

    needs: ClassVar[str] = "words"

    def evaluate(
        self, lexicon: Lexicon, gold: Alignment, context: Context
    ) -> dict[str, float | None]:
        edges: dict[str, list[float]] = defaultdict(list)
        for track, start, end in zip(
            gold.words.track, gold.words.start, gold.words.end, strict=True
        ):
            edges[gold.tracks[track][0]] += [start, end]
        times = {recording: np.array(own) for recording, own in edges.items()}
        errors = [
            [np.abs(times[recording] - time).min() for time in (start, end)]
            for _, recording, start, end, _ in lexicon.rows()
            if recording in times
        ]
        start, end = np.median(errors, axis=0).tolist() if errors else (None, None)
        return {"start": start, "end": end}
