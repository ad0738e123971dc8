"""The groups of utterances that are matched and clustered apart."""

import numpy as np

from ..data import Corpus, Ints


def members_by_key(keys: Ints, count: int) -> list[Ints]:
    """Gives, for each key from 0 up to `count`, the places that hold it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.searchsorted(keys[order], np.arange(count + 1)))[1:-1]


def utterance_groups(corpus: Corpus, group_by: str) -> Ints:
    """Gives each utterance's group, counted from 0."""
    if group_by == "speaker":
        return corpus.speaker_index
    if group_by == "recording":
        recordings = np.array([utterance.recording for utterance in corpus.utterances], np.int64)
        return np.unique(recordings, return_inverse=True)[1]
    return np.zeros(len(corpus.utterances), np.int64)
