"""Checks that a plugin keeps its contract, for its author's tests.

    from pywordseg.testing import check_plugin

    def test_mine():
        check_plugin("mine")  # or an instance: check_plugin(Mine(least=0.3))

A broken promise raises PluginError.
"""

import copy
import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from .api.listen import listen
from .api.pipeline import DEMO
from .api.run import run
from .audio import decode
from .data import SAMPLE_RATE, Clip, Frames, MatchGraph, Recording, Transcript
from .errors import PluginError, PywordsegError
from .parallel.context import Context
from .plugin import contracts, registry
from .plugin.protocols import PROTOCOLS, Plugin, PrefersFeatures
from .plugin.stage import Stage, configure
from .results.run import Run
from .stages.frontend.clips import with_clips
from .storage.checksums import digest

SCENE = DEMO / "3-toys.ogg"

Case = Callable[[Stage[Any], Context], list[Any]]
"""Calls a plugin, and gives arrays or what JSON can hold."""


def _frozen(data: Any) -> Any:
    """A copy that fails whoever writes to it: other stages and settings use the same arrays."""
    arrays = {k: v.copy() for k, v in vars(data).items() if isinstance(v, np.ndarray)}
    for array in arrays.values():
        array.flags.writeable = False
    return replace(data, **arrays)


@cache
def _demo() -> Run:
    return run(SCENE, gold=DEMO, preset="default")


def _features(_: Stage[Any]) -> Iterator[tuple[str, Case]]:
    speech = next(decode.read_blocks(SCENE))
    recording = Recording(SCENE.stem, SCENE, decode.read_header(SCENE).duration)

    def case(*sounds: Any) -> Case:
        def call(stage: Stage[Any], context: Context) -> list[Any]:
            clips = [_frozen(Clip(sound, recording, 0.0)) for sound in sounds]
            values = context.map(
                lambda clip: contracts.extract_all(stage, [clip], context)[0], clips
            )
            frames = _frozen(with_clips(None, clips, range(len(clips)), stage))
            return [*values, contracts.normalise(stage, frames, context).values]

        return call

    yield "speech", case(*(speech[: seconds * SAMPLE_RATE] for seconds in (2, 3, 5)))
    yield "a fifth of a second", case(speech[: SAMPLE_RATE // 5])
    yield "digital silence", case(np.zeros(SAMPLE_RATE, np.float32))


def _matchers(stage: Stage[Any]) -> Iterator[tuple[str, Case]]:
    def case(frames: Frames) -> Case:
        def call(stage: Stage[Any], context: Context) -> list[Any]:
            settled = contracts.calibrate(stage, given := _frozen(frames), context)
            return [*vars(contracts.match(settled, given, context)).values()]

        return call

    frames = listen(
        SCENE, stage.plugin.features if isinstance(stage.plugin, PrefersFeatures) else None
    )[1]
    one = frames.select(np.zeros(1, np.int64))
    yield "speech", case(frames)
    yield "one utterance", case(one)
    yield (
        "one frame",
        case(one.cut(np.array([0]), np.array([0]), np.array([1]))),
    )
    yield "frames that are all alike", case(replace(one, values=0 * one.values))
    noise = np.random.default_rng(0).standard_normal((len(frames.values), 3), np.float32)
    yield "other features", case(replace(frames, values=noise, step=0.02, name="other"))


def _clusterers(_: Stage[Any]) -> Iterator[tuple[str, Case]]:
    def case(graph: MatchGraph) -> Case:
        return lambda stage, context: [contracts.cluster(stage, _frozen(graph), context)]

    graph = _demo().graph
    yield "a run's graph", case(graph)
    yield "similarities of zero", case(replace(graph, similarity=0 * graph.similarity))
    yield (
        "one edge, and lone fragments",
        case(
            MatchGraph(graph.fragments, graph.edges[:1], graph.distortion[:1], graph.similarity[:1])
        ),
    )


def _evaluators(_: Stage[Any]) -> Iterator[tuple[str, Case]]:
    def case(done: Run) -> Case:
        gold, lexicon = done.gold, _frozen(done.lexicon)
        assert gold
        return lambda stage, context: [contracts.evaluate(stage, lexicon, gold, context)]

    yield "a run", case(_demo())
    yield "a run without clusters", case(replace(_demo(), clusters=0 * _demo().clusters))


def _segmenters(_: Stage[Any]) -> Iterator[tuple[str, Case]]:
    def case(*lines: str) -> Case:
        def call(stage: Stage[Any], context: Context) -> list[Any]:
            learned = contracts.learn(stage, _frozen(Transcript.of(text)), context)
            parse = contracts.parser(stage, learned)
            ends = parse(_frozen(Transcript.of(lines)))
            if not np.array_equal(ends, np.concatenate([parse(Transcript.of([u])) for u in lines])):
                raise stage.fault("cuts an utterance differently when it comes alone.")
            return [learned, ends]

        return call

    words, random = ["tupi", "gol", "bidaku", "pa", "mine"], np.random.default_rng(0)
    text = ["".join(random.choice(words, random.integers(1, 5))) for _ in range(200)]
    yield "the text that it learned from", case(*text[:30])
    yield "new phones, and one phone", case("goXlpa", "Y", "a")


_CASES = {
    "features": _features,
    "matchers": _matchers,
    "clusterers": _clusterers,
    "evaluators": _evaluators,
    "segmenters": _segmenters,
}


def _check(kind: str, stage: Stage[Any]) -> None:
    model = type(stage.plugin)
    if not model.__doc__ or not all(field.description for field in model.model_fields.values()):
        raise stage.fault("needs a docstring, and a string below each option.")
    with stage.blamed():
        # As it would go to a worker, where Dask sends a local class whole.
        local = "<locals>" in model.__qualname__
        sent = copy.deepcopy(stage) if local else pickle.loads(pickle.dumps(stage))
    for name, case in _CASES[kind](stage):
        try:
            if digest(*case(stage, Context(threads=1))) != digest(*case(sent, Context(threads=3))):
                raise stage.fault("gives different results for one seed, or on more threads.")
        except PywordsegError as error:
            raise PluginError(f"{error} It was given {name}.") from error


def check_plugin(plugin: str | Plugin, options: Mapping[str, Any] | None = None) -> None:
    """Checks an instance, or whatever is installed under a name, with these `options`."""
    if isinstance(plugin, str):
        kinds = [info.kind for info in registry.plugins(plugin)]
    else:
        kinds = [k for k, protocol in PROTOCOLS.items() if isinstance(plugin, protocol)]
    if not kinds:
        raise PluginError(f"{type(plugin).__name__} lacks the methods of every kind of plugin.")
    for kind in kinds:
        if kind == "presets":
            run(SCENE, gold=DEMO, preset=str(plugin), options=options)
        else:
            _check(kind, configure(kind, plugin, options or {}))
