"""McInnes and Goldwater's (2011) matcher."""

from ..context import Context
from ..data import Frames, MatchGraph
from ..dtw import Dtw
from .incremental import Learner
from .pauses import non_speech, relative_loudness
from .rules import Incremental, hear_all


class SegmentalDtw(Incremental):
    """Incremental segmental DTW. Each utterance is matched against the fragments found so far,
    the utterances in a recency window, and itself."""

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        dtw = Dtw(frames.values, context.threads, self.screen)
        ignored = non_speech(frames, relative_loudness(frames))
        learner = Learner(dtw, frames.offsets, ignored, self.rules(frames, context))
        return hear_all(learner, frames, context)
