"""McInnes and Goldwater's (2011) matcher."""

from ..data import Frames, MatchGraph
from ..dtw.search import Dtw
from ..parallel.context import Context
from .incremental import Learner
from .incremental_options import Incremental, learn_from_all
from .non_speech import non_speech, relative_loudness


class SegmentalDtw(Incremental):
    """Incremental segmental DTW. Each utterance is matched against the fragments found so far,
    the utterances in a recency window, and itself."""

    def cost(self, hours: float) -> float:
        """Step 1 tries every stored fragment on every utterance."""
        return 5 * hours + (45 if self.window == "all" else 12) * hours**2

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        dtw = Dtw(frames.values, context.threads, self.screen)
        ignored = non_speech(frames, relative_loudness(frames))
        learner = Learner(dtw, frames.offsets, ignored, self.rules(frames, context))
        return learn_from_all(learner, frames, context)
