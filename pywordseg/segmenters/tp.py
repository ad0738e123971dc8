from collections.abc import Callable
from typing import Literal

import numpy as np

from ..data import Flags, Transcript
from ..parallel.context import Context
from ..phonotactics.bigrams import count_bigrams, shares, with_unseen
from ..plugin.protocols import Learned, Plugin


class TransitionalProbabilities(Plugin):
    """Cuts where one phone predicts its neighbour badly (Saffran, Aslin and Newport 1996)."""

    direction: Literal["forward", "backward"] = "forward"
    """Whether a phone predicts the next one or the one before."""
    threshold: Literal["relative", "absolute"] = "relative"
    """Cut at each dip between two higher probabilities, or under the mean of all bigrams'."""

    def learn(self, transcript: Transcript, context: Context) -> Learned:
        return {"phones": transcript.inventory, "bigrams": count_bigrams(transcript)}

    def parser(self, learned: Learned) -> Callable[[Transcript], Flags]:
        table = shares(with_unseen(np.array(learned["bigrams"])), int(self.direction == "forward"))
        mean = table[table > 0].mean()

        def parse(transcript: Transcript) -> Flags:
            codes = transcript.coded(learned["phones"]).phones
            after = table[codes, np.where(transcript.final, -1, np.roll(codes, -1))]
            if self.threshold == "absolute":
                return np.asarray(after <= mean)
            before = np.where(transcript.initial, table[-1, codes], np.roll(after, 1))
            return np.asarray((after < before) & (after < np.roll(after, -1)))

        return parse
