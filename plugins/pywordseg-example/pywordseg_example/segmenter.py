from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pywordseg import Context, Plugin, Transcript


def _utterances(transcript: Transcript) -> list[tuple[str, ...]]:
    phones = [transcript.inventory[k] for k in transcript.phones]
    return [tuple(phones[first:end]) for first, end in pairwise(transcript.offsets)]


class KnownUtterances(Plugin):
    """Cuts out, from left to right, the short stretches that have been heard alone."""

    longest: int = Field(5, ge=2)
    """In phones."""

    def learn(self, transcript: Transcript, context: Context) -> dict[str, Any]:
        counts = Counter(u for u in _utterances(transcript) if 2 <= len(u) <= self.longest)
        return {"words": [word for word, count in counts.items() if count > 1]}

    def parser(self, learned: dict[str, Any]) -> Callable[[Transcript], NDArray[np.bool_]]:
        words = set(map(tuple, learned["words"]))

        def parse(transcript: Transcript) -> NDArray[np.bool_]:
            cuts = np.zeros(len(transcript.phones) + 1, bool)
            for first, phones in zip(transcript.offsets, _utterances(transcript), strict=False):
                k = 0
                while k < len(phones):
                    sizes = range(min(self.longest, len(phones) - k), 1, -1)
                    if size := next((n for n in sizes if phones[k : k + n] in words), 0):
                        cuts[[first + k, first + k + size]] = True
                    k += size or 1
            return cuts[1:]

        return parse
