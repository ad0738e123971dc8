"""Says how long a run will take, before it starts."""

import logging

import numpy as np

from ..data import Corpus
from ..errors import counted
from ..parallel.context import Context
from ..plugin.protocols import HasCost
from .groups import utterance_groups
from .settings import Settings

WORTH_SAYING = 45
# Speech detection keeps about this share of a recording.
SPEECH_SHARE = 0.75
# Features that do not say are taken to cost as MFCCs do, and a core adds this much of one's speed.
USUAL_SECONDS_AN_HOUR, EFFICIENCY = 5.0, 0.7


def roughly(seconds: float) -> str:
    if seconds > 6000:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"


def announce(planned: Corpus, detected: bool, chosen: Settings, context: Context) -> None:
    hours = [(utterance.end - utterance.start) / 3600 for utterance in planned.utterances]
    groups = np.bincount(utterance_groups(planned, chosen.general.group_by), hours).tolist()
    features, matcher = chosen.features.plugin, chosen.matcher.plugin
    with chosen.features.blamed():
        seconds = (
            features.cost(sum(hours))
            if isinstance(features, HasCost)
            else USUAL_SECONDS_AN_HOUR * sum(hours)
        )
    if isinstance(matcher, HasCost):
        with chosen.matcher.blamed():
            seconds += sum(matcher.cost(own * (SPEECH_SHARE if detected else 1)) for own in groups)
    cores = context.executor.cores() if context.executor else context.threads
    if (wall := seconds / (1 + EFFICIENCY * (cores - 1))) > WORTH_SAYING:
        message = "This will take roughly %s on %s."
        logging.getLogger("pywordseg").info(message, roughly(wall), counted(cores, "core"))
