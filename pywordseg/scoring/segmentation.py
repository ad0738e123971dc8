"""Token, type and boundary scores of a segmented text."""

from itertools import pairwise

import numpy as np

from ..data import Flags, Transcript
from ..plugin.protocols import Scores
from .ratios import precision_recall


def _types(transcript: Transcript, ends: Flags) -> set[bytes]:
    text = transcript.phones.astype(np.int16).tobytes()
    return {text[a:b] for a, b in pairwise([0, *(2 * np.flatnonzero(ends) + 2).tolist()])}


def score(transcript: Transcript, found: Flags, gold: Flags) -> Scores:
    """Boundaries at the edges of utterances are given, and do not count."""
    # A word is right where two shared boundaries have no disputed one between them.
    disputes = np.cumsum(found != gold)[found & gold]
    tokens = np.diff(disputes, prepend=0) == 0, found, gold
    inner = (ends & ~transcript.final for ends in (found & gold, found, gold))
    ours, theirs = _types(transcript, found), _types(transcript, gold)
    return {
        "token": precision_recall(*(int(flags.sum()) for flags in tokens)),
        "type": precision_recall(len(ours & theirs), len(ours), len(theirs)),
        "boundary": precision_recall(*(int(flags.sum()) for flags in inner)),
    }
