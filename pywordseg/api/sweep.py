"""Runs a grid of settings. Features and matches that settings share are made once."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from .. import plots
from ..data import Alignment, Lexicon
from ..errors import OptionError, warn
from ..pages import sweep as page
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from ..plugin.stage import Choice, Stage
from ..results import provenance
from ..results.sweep import Sweep, SweepRow, flattened
from ..scoring.cluster_table import summarise
from ..stages import settings
from ..stages.frontend.assemble import Speech
from ..stages.settings import KIND_OF_STAGE, Settings
from ..storage import ownership
from ..storage.checkpoints import Arrays, as_arrays, from_arrays
from ..storage.checksums import digest
from . import pipeline
from .keywords import SweepKeywords
from .paths import Paths, StrPath
from .workspace import destination, request_of, working

FIGURES = ("entropy-reduction", "clusters", "ned-coverage")
FILES = (
    "sweep.csv",
    "sweep.json",
    "sweep.html",
    *(f"{n}.{s}" for n in FIGURES for s in ("svg", "pdf")),
)
MOST_RUNS = 10_000
SHUFFLES = 5
VARIABLE = (*KIND_OF_STAGE, "preset", "group_by")
# A cluster is large and impure from this size, if its commonest word has under this share.
LARGE, PURE = 5, 0.5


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
    shared: tuple[Speech, Alignment | None], alike: list[Settings], context: Context
) -> Arrays:
    """Gives the measures of settings that share their matching."""
    speech, gold = shared
    context, started = replace(context, seed=alike[0].general.seed), time.perf_counter()
    matched = pipeline.match(speech, gold, alike[0], context)
    common, runs = {"seed": context.seed, "seconds": time.perf_counter() - started}, []
    for chosen in alike:
        lexicon = pipeline.cluster(matched, chosen.clusterer, context).lexicon
        scores = pipeline.score(chosen.evaluators, lexicon, gold, context) if gold else {}
        runs.append(dict(flattened(common | _measures(lexicon, gold) | scores)))
    return as_arrays(runs)


def _run(
    trials: Sequence[_Trial], inputs: pipeline.Inputs, asked: bool, context: Context
) -> Iterator[tuple[_Trial, dict[str, float]]]:
    by_features = _grouped(trials, lambda s: (s.features.identity(), s.speech.model_dump()))
    surveys: list[pipeline.Surveyed] = []
    for own in by_features:
        surveys.append(pipeline.open_corpus(inputs, own[0].chosen, context, quiet=bool(surveys)))
        for trial in own:
            pipeline.admit(surveys[-1], trial.chosen)
    for own, surveyed in zip(by_features, surveys, strict=True):
        named = {stage.name: stage for trial in own for stage in trial.chosen.evaluators}
        usable = {
            s.name for s in pipeline.usable_evaluators([*named.values()], surveyed.gold, asked)
        }
        speech, gold = pipeline.extract(surveyed, own[0].chosen, context)
        speech, matchings = (
            pipeline.normalise(speech, own[0].chosen, context),
            _grouped(own, _matching),
        )
        items = [
            [
                replace(s, evaluators=tuple(e for e in s.evaluators if e.name in usable))
                for _, s in alike
            ]
            for alike in matchings
        ]
        results = context.within(speech.corpus, speech.frames, gold).blocks(
            "Sweeping",
            _try,
            (speech, gold),
            items,
            sizes=[1] * len(items),
            keys=[list(map(_everything, alike)) for alike in items],
            threaded=True,
        )
        for arrays, alike in zip(results, matchings, strict=True):
            yield from zip(alike, from_arrays(arrays), strict=True)


def _settings(
    grid: Mapping[str, Sequence[Any]],
    fixed: Mapping[str, Any],
    options: Mapping[str, Any],
    evaluators: Sequence[Choice],
    config: StrPath | None,
) -> list[tuple[dict[str, str], Settings]]:
    """Gives each point's varied values and its settings. An option goes to the plugins that have
    it, and the others run once."""
    resolved, had = {}, defaultdict[str, bool](bool)
    for values in product(*grid.values()):
        point, taken = dict(zip(grid, values, strict=True)), dict[str, bool]()
        dotted = {**options, **{k: v for k, v in point.items() if "." in k}}
        plain = {**fixed, **{k: v for k, v in point.items() if "." not in k}}
        choices = {stage: plain.pop(stage, None) for stage in KIND_OF_STAGE}
        chosen = settings.resolve(choices, evaluators, plain, dotted, config, taken)
        if chosen.general.shuffle:
            raise OptionError("A sweep takes --shuffle, and not shuffle from its --config file.")
        for name, is_taken in taken.items():
            had[name] |= is_taken
        setting = {
            k: (repr(v) if isinstance(v, Plugin) else str(v))
            if taken.get(k.replace("-", "_"), True)
            else "n/a"
            for k, v in point.items()
            if len(grid[k]) > 1
        }
        resolved[tuple(setting.values())] = setting, chosen
    for name in (name for name in had if not had[name]):
        stages = {
            s.name: s for _, own in resolved.values() for s in [getattr(own, name.split(".")[0])]
        }
        known = (
            f"'{n}' has {', '.join(type(s.plugin).model_fields) or 'none'}"
            for n, s in stages.items()
        )
        raise OptionError(f"No plugin of this sweep has the option {name}: {'; '.join(known)}.")
    return list(resolved.values())


def _about(inputs: pipeline.Inputs, rows: list[SweepRow], chosen: list[Settings]) -> dict[str, Any]:
    """Lists the preset, and whatever all settings share that is not its default."""

    def flat(own: Settings) -> dict[str, Any]:
        record = own.record() | {"threads": 0, "segments": [p.name for p in own.general.segments]}
        nested = {k: v for k, v in record.items() if isinstance(v, dict) and k != "offset"}
        inner = {f"{k}.{n}".removesuffix(".name"): v for k in nested for n, v in nested[k].items()}
        return record | inner

    first, usual = (
        flat(chosen[0]),
        flat(settings.resolve({}, (), {"preset": chosen[0].general.preset}, {}, None)),
    )
    others = [flat(own) for own in chosen[1:]]
    shared = {
        name: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for name, value in first.items()
        if (name == "preset" or value != usual.get(name))
        and name not in ("evaluators", *rows[0].setting)
        and all(other.get(name, value) == value for other in others)
    }
    return provenance.about(
        inputs.corpus,
        shared | ({"gold": provenance.short_names(inputs.gold)} if inputs.gold else {}),
    )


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
    features: Choice | None = None,
    matcher: Choice | None = None,
    clusterer: Choice | None = None,
    **keywords: Unpack[SweepKeywords],
) -> Sweep:
    """Runs every combination of some values, and gives their scores.

    Args:
        grid: Lists of values, as in {"matcher.window": [2, 5, "all"]}. It may also vary preset,
            features, matcher, clusterer and group_by.
        shuffle: Run each setting in natural order, and in `seeds` random ones.
        seeds: How often each setting runs. The default is 5 if shuffled, and else 1.

    The other arguments are those of `run`.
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
    fixed = {"features": features, "matcher": matcher, "clusterer": clusterer, **keywords}
    resolved = _settings(grid, fixed, options or {}, evaluators, config)
    rows: list[SweepRow] = []
    trials = []
    for shuffled, (setting, chosen) in product([False, True] if shuffle else [False], resolved):
        for k in range(repeats if shuffled or not shuffle else 1):
            seeded = chosen.general.model_copy(
                update={"seed": (chosen.general.seed + k) % 2**31, "shuffle": shuffled}
            )
            trials.append(_Trial(len(rows), replace(chosen, general=seeded)))
        order = {"order": "shuffled" if shuffled else "natural"} if shuffle else {}
        rows.append(SweepRow(setting | order, []))

    inputs = pipeline.inputs_or_demo(corpus, gold)
    common, request = (
        trials[0].chosen.general,
        request_of(inputs.corpus, *(t.chosen for t in trials)),
    )
    with (
        destination(out, fresh, request) as folder,
        working(common, progress, folder, scheduler) as context,
    ):
        if folder:
            ownership.require_room(folder, "sweep", FILES, (), force)
        for trial, measures in _run(trials, inputs, bool(evaluators), context):
            rows[trial.row].runs.append(measures)
        result = Sweep(rows, folder, _about(inputs, rows, [own for _, own in resolved]))
        if folder:
            texts = {
                "sweep.csv": result.to_csv(),
                "sweep.json": json.dumps(result.to_json(), indent=1),
            }
            contents = [
                *((name, text.encode()) for name, text in texts.items()),
                *page.files(result),
            ]
            ownership.write_files(folder, "sweep", contents, (), force)
            if not plots.can_plot():
                warn(plots.MISSING)
        return result
