"""Runs a grid of settings. Features and matches that settings share are made once."""

import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.gold_files import gold_files
from ..corpus.problems import report_problems
from ..corpus.selection import Selection
from ..corpus.survey import Survey
from ..data import Alignment, Corpus, Frames, Lexicon
from ..errors import OptionError
from ..pages.sweep import render
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from ..results.sweep import Sweep, SweepRow, flattened
from ..scoring.cluster_table import summarise
from ..stages import settings
from ..stages.clustering import cluster_groups, to_lexicon, utterance_groups
from ..stages.matching import admit, match_groups
from ..stages.settings import KIND_OF_STAGE, Choice, Settings, Stage
from ..storage import ownership
from ..storage.checkpoints import Arrays, as_arrays, from_arrays
from ..storage.checksums import digest
from .paths import Paths, StrPath
from .pipeline import hashes, inputs, look_over, prepare, request_of, score, usable_evaluators
from .workspace import destination, working

FILES = ("sweep.csv", "sweep.json", "sweep.html")
MOST_RUNS = 10_000
SHUFFLES = 5
VARIABLE = (*KIND_OF_STAGE, "preset", "group_by")
# A cluster is large and impure from this size, if its commonest word has under this share.
LARGE, PURE = 5, 0.5

log = logging.getLogger("pywordseg")


class _Trial(NamedTuple):
    row: int
    chosen: Settings


def _grouped(trials: Sequence[_Trial], key: Callable[[Settings], object]) -> list[list[_Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[digest(key(trial.chosen))].append(trial)
    return list(groups.values())


def _matching(chosen: Settings) -> object:
    general = chosen.general
    return chosen.matcher.identity(), general.group_by, general.shuffle, general.seed


def _everything(chosen: Settings) -> object:
    return _matching(chosen), chosen.clusterer.identity(), [*map(Stage.identity, chosen.evaluators)]


def _measures(lexicon: Lexicon, gold: Alignment | None) -> dict[str, Any]:
    sizes = {name: len(rows) for name, rows in lexicon.clusters.items()}
    found = {
        "clusters": len(sizes),
        "fragments": len(lexicon),
        "largest": max([0, *sizes.values()]),
    }
    if gold and len(gold.words):
        large = summarise(lexicon, gold, [name for name, size in sizes.items() if size >= LARGE])
        found["impure"] = sum((summary.purity or 0) < PURE for summary in large)
    return found


def _try(
    shared: tuple[Corpus, Frames, Alignment | None], alike: list[Settings], context: Context
) -> Arrays:
    """The measures of settings that share their matching."""
    corpus, frames, gold = shared
    context, started = replace(context, seed=alike[0].general.seed), time.perf_counter()
    groups = utterance_groups(corpus, alike[0].general.group_by)
    _, graph = match_groups(alike[0], frames, groups, context)
    common, runs = {"seed": context.seed, "seconds": time.perf_counter() - started}, []
    for chosen in alike:
        clusters = cluster_groups(chosen.clusterer, graph, groups, context)
        lexicon = to_lexicon(corpus, graph.fragments, clusters, frames.step)
        scores = score(chosen.evaluators, lexicon, gold, context) if gold else {}
        runs.append(dict(flattened(common | _measures(lexicon, gold) | scores)))
    return as_arrays(runs)


def _run(
    trials: Sequence[_Trial],
    paths: list[Path],
    gold_paths: list[Path],
    asked: bool,
    context: Context,
) -> Iterator[tuple[_Trial, dict[str, float]]]:
    surveyed: list[tuple[list[_Trial], Survey, Alignment | None]] = []
    for hearing in _grouped(trials, lambda s: (s.features.identity(), s.speech.model_dump())):
        found, alignment = look_over(paths, gold_paths, hearing[0].chosen, context)
        if not surveyed or found.errors:
            report_problems(found.problems, hearing[0].chosen.general.skip_bad)
            log.info("%s", found.describe())
        for trial in hearing:
            admit(trial.chosen, found.corpus)
        surveyed.append((hearing, found, alignment))
    for hearing, found, alignment in surveyed:
        named = {stage.name: stage for trial in hearing for stage in trial.chosen.evaluators}
        usable = {stage.name for stage in usable_evaluators([*named.values()], alignment, asked)}
        (heard, frames, *_), alignment = prepare(found, hearing[0].chosen, alignment, context)
        matchings = _grouped(hearing, _matching)
        items = [
            [
                replace(s, evaluators=tuple(e for e in s.evaluators if e.name in usable))
                for _, s in alike
            ]
            for alike in matchings
        ]
        selection = hearing[0].chosen.general.model_dump(include=set(Selection.model_fields))
        gold_read = selection, hashes(gold_files(gold_paths))
        results = context.within(
            heard.recordings, heard.utterances, gold_read, *vars(frames).values()
        ).blocks(
            "Sweeping",
            _try,
            (heard, frames, alignment),
            items,
            sizes=[1] * len(items),
            keys=[[*map(_everything, alike)] for alike in items],
            threaded=True,
        )
        for arrays, alike in zip(results, matchings, strict=True):
            yield from zip(alike, from_arrays(arrays), strict=True)


def sweep(
    corpus: Paths | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    shuffle: bool = False,
    seeds: int | None = None,
    out: StrPath | None = None,
    evaluators: Sequence[Choice] = (),
    options: Mapping[str, Any] | None = None,
    config: StrPath | None = None,
    gold: Paths = (),
    force: bool = False,
    fresh: bool = False,
    progress: bool = False,
    scheduler: Any = None,
    **general: Any,
) -> Sweep:
    """Runs every combination of the grid's values, as in {"matcher.window": [2, 5, "all"]}.

    The grid may also vary preset, features, matcher, clusterer and group_by. With `shuffle`, each
    setting runs in natural order and in `seeds` random ones. Without it, each runs with `seeds`
    seeds. The rest is as for `run`.
    """
    grid, repeats = dict(grid or {}), (SHUFFLES if shuffle else 1) if seeds is None else seeds
    for name, listed in grid.items():
        if "." not in name and name not in VARIABLE:
            raise OptionError(
                f"A sweep varies STAGE.OPTION or {', '.join(VARIABLE)}, not '{name}'."
            )
        if isinstance(listed, str) or not isinstance(listed, Sized) or not len(listed):
            raise OptionError(f"Give the values of {name} as a list of one or more.")
    if not 1 <= repeats * math.prod(map(len, grid.values())) <= MOST_RUNS:
        raise OptionError(f"A sweep needs from 1 to {MOST_RUNS} settings times seeds.")
    rows: list[SweepRow] = []
    trials = []
    for shuffled, values in product([False, True][: 1 + shuffle], product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        dotted = {**(options or {}), **{k: v for k, v in point.items() if "." in k}}
        plain = general | {k: v for k, v in point.items() if "." not in k}
        choices = {stage: plain.pop(stage, None) for stage in KIND_OF_STAGE}
        chosen = settings.resolve(choices, evaluators, plain, dotted, config)
        if chosen.general.shuffle:
            raise OptionError("A sweep takes --shuffle, and not shuffle from its --config file.")
        for k in range(repeats if shuffled or not shuffle else 1):
            seeded = chosen.general.model_copy(
                update={"seed": (chosen.general.seed + k) % 2**31, "shuffle": shuffled}
            )
            trials.append(_Trial(len(rows), replace(chosen, general=seeded)))
        setting = {
            k: repr(v) if isinstance(v, Plugin) else str(v)
            for k, v in point.items()
            if len(grid[k]) > 1
        }
        order = {"order": "shuffled" if shuffled else "natural"} if shuffle else {}
        rows.append(SweepRow(setting | order, []))

    paths, gold_paths = inputs(corpus, gold)
    common, request = trials[0].chosen.general, request_of(paths, *(t.chosen for t in trials))
    with (
        destination(out, fresh, request) as folder,
        working(common, progress, folder, scheduler) as context,
    ):
        if folder:
            ownership.require_room(folder, "sweep", FILES, (), force)
        for trial, measures in _run(trials, paths, gold_paths, bool(evaluators), context):
            rows[trial.row].runs.append(measures)
        result = Sweep(rows, folder)
        if folder:
            texts = result.to_csv(), json.dumps(result.to_json(), indent=1), render(result)
            contents = zip(FILES, (text.encode() for text in texts), strict=True)
            ownership.write_files(folder, "sweep", contents, (), force)
        return result
