from collections.abc import Callable
from typing import Literal

import numpy as np

from ..data import Flags, Transcript
from ..parallel.context import Context
from ..phonotactics.bigrams import count_bigrams, pooled, shares
from ..phonotactics.induction import ClassOptions, induce
from ..plugin.protocols import Learned


class ClassAutomaton(ClassOptions):
    """Muzinich's parser. It cuts between two sounds where a turn's end and a turn's start would
    bring them together more often than they meet inside turns."""

    over: Literal["classes", "phones"] = "classes"
    """The automaton's states."""

    def learn(self, transcript: Transcript, context: Context) -> Learned:
        counts = count_bigrams(transcript)
        learned: Learned = {"phones": transcript.inventory, "bigrams": counts}
        if self.over == "classes":
            learned["classes"] = induce(transcript.inventory, counts, self).classes
        return learned

    def parser(self, learned: Learned) -> Callable[[Transcript], Flags]:
        phones, counts = learned["phones"], np.array(learned["bigrams"])
        state = np.arange(len(phones))
        if self.over == "classes":
            classes = learned.get("classes") or induce(phones, counts, self).classes
            state = np.unique([classes[phone] for phone in phones], return_inverse=True)[1]
        table = pooled(counts, state)
        across = np.outer(shares(table[:-1, -1]), shares(table[-1, :-1]))
        cuts = np.pad((across > shares(table[:-1, :-1]))[np.ix_(state, state)], (0, 1))

        def parse(transcript: Transcript) -> Flags:
            codes = transcript.coded(phones).phones
            return np.asarray(cuts[codes, np.roll(codes, -1)])

        return parse
