"""Runs a matcher over each group of utterances."""

import logging
from dataclasses import replace

import numpy as np

from ..data import Corpus, Frames, Ints, MatchGraph
from ..errors import OptionError, counted
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import EstimatesTime, LimitsHours, Matcher
from ..plugin.stage import Stage
from ..storage.checkpoints import Arrays
from .estimate import roughly
from .groups import members_by_key, utterance_groups
from .settings import Settings

log = logging.getLogger("pywordseg")


def require_feasible(chosen: Settings, planned: Corpus) -> None:
    """Refuses an exhaustive search that is too large, before any audio is decoded."""
    matcher = chosen.matcher.plugin
    if not isinstance(matcher, LimitsHours) or (most := matcher.hours_allowed) is None:
        return
    seconds = [utterance.end - utterance.start for utterance in planned.utterances]
    groups = utterance_groups(planned, chosen.general.group_by)
    if (hours := np.linalg.norm(np.bincount(groups, seconds)) / 3600) > most:
        raise OptionError(
            f"'{chosen.matcher.name}' would compare everything with everything in {hours:.3g} h "
            f"of audio, and its limit is {most:g}. Use --preset default, which is not exhaustive, "
            "or --group-by recording or speaker, or raise the limit with --set matcher.max_hours=N."
        )


def _announce(matcher: Stage[Matcher], frames: Frames, sizes: list[int], context: Context) -> None:
    if not isinstance(matcher.plugin, EstimatesTime):
        return
    with matcher.blamed():
        whole = matcher.plugin.cpu_seconds(frames, context)
    if whole is not None:
        cores = context.executor.cores() if context.executor else context.threads
        seconds = whole * float(np.square(np.divide(sizes, sum(sizes))).sum()) / cores
        log.info(
            "This search is exhaustive. Estimated time on %s: %s.",
            counted(cores, "core"),
            roughly(seconds),
        )


def _match(shared: tuple[Stage[Matcher], Frames], utterances: Ints, context: Context) -> Arrays:
    graph = contracts.match(shared[0], shared[1].select(utterances), context)
    fragments = np.column_stack([utterances[graph.fragments[:, 0]], graph.fragments[:, 1:]])
    return vars(replace(graph, fragments=fragments))


def match_groups(
    chosen: Settings, frames: Frames, groups: Ints, context: Context
) -> tuple[Stage[Matcher], MatchGraph]:
    """Gives the matcher with its options settled, and its graph."""
    matcher, general = contracts.calibrate(chosen.matcher, frames, context), chosen.general
    parts = members_by_key(groups, int(groups.max(initial=-1)) + 1)
    if not parts:
        return matcher, MatchGraph.join([])
    if general.shuffle:
        parts = list(map(np.random.default_rng(context.seed).permutation, parts))
    lengths = frames.lengths
    sizes = [int(lengths[part].sum()) for part in parts]
    _announce(matcher, frames, sizes, context)
    context = context.within(matcher.identity(), context.seed, general.shuffle, groups, frames)
    shared = matcher, frames
    if len(parts) == 1:
        # It runs here, so that the matcher's own blocks can go out to the workers.
        return matcher, MatchGraph(**context.once("", lambda own: _match(shared, parts[0], own)))
    uneven = 2 * context.threads * max(sizes) > sum(sizes)
    graphs = context.blocks("Matching", _match, shared, parts, sizes=sizes, threaded=uneven)
    return matcher, MatchGraph.join([MatchGraph(**arrays) for arrays in graphs])
