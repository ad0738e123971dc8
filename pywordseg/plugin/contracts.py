"""Calls plugins, and checks what they give back before anything else relies on it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import Alignment, Clip, Flags, Floats, Frames, Ints, Lexicon, MatchGraph, Transcript
from ..parallel.context import Context
from ..storage.memmap import pieces
from .protocols import (
    Calibrates,
    Clusterer,
    Evaluator,
    ExtractsMany,
    Features,
    Learned,
    Matcher,
    Normalises,
    Scores,
    Segmenter,
)
from .stage import Stage

LARGEST_VALUE = 1e6
# How far the frames' total length may be from their clip's: analysis windows eat into its ends.
LENGTH_TOLERANCE = 0.1


def _numbers(
    stage: Stage[Any], what: str, given: object, shape: tuple[int | None, ...], dtype: type
) -> NDArray[Any]:
    """Gives `given` as an array of this shape, where None is any length."""
    with stage.blamed():
        array = np.asarray(given)
    if array.ndim != len(shape) or any(
        wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise stage.fault(f"gave {what} of shape {array.shape}, not ({wanted}).")
    if array.size and array.dtype.kind not in ("iu" if dtype is np.int64 else "iuf"):
        raise stage.fault(f"gave {what} of type {array.dtype}, not {dtype.__name__}.")
    for part in pieces(array) if array.size and array.dtype.kind == "f" else ():
        if not -LARGEST_VALUE < float(part.min()) <= float(part.max()) < LARGEST_VALUE:
            raise stage.fault(f"gave {what} that hold NaN, infinity or values beyond a million.")
    return np.ascontiguousarray(array, dtype=dtype)


def extract_all(stage: Stage[Features], clips: Sequence[Clip], context: Context) -> list[Floats]:
    given: list[Floats] = []
    with stage.blamed():
        if isinstance(stage.plugin, ExtractsMany):
            given += stage.plugin.extract_many(clips, context)
        else:
            for clip in clips:
                context.stop_if_asked()
                given.append(stage.plugin.extract(clip))
    if len(given) != len(clips):
        raise stage.fault(f"gave {len(given)} arrays for {len(clips)} clips.")
    extracted = [_frames_of(stage, clip, each) for clip, each in zip(clips, given, strict=True)]
    if len({values.shape[1] for values in extracted}) > 1:
        raise stage.fault("gave frames of different widths.")
    return extracted


def _frames_of(stage: Stage[Features], clip: Clip, given: object) -> Floats:
    values = _numbers(stage, f"frames for {clip.recording.id}", given, (None, None), np.float32)
    step, seconds = stage.plugin.step, clip.end - clip.start
    if not values.shape[1] or abs(len(values) * step - seconds) > LENGTH_TOLERANCE + 2 * step:
        raise stage.fault(
            f"gave {len(values)} frames of {values.shape[1]} values for {seconds:.2f} s of "
            f"{clip.recording.id}, though its step is {step} s."
        )
    return values


def normalise(stage: Stage[Features], frames: Frames, context: Context) -> Frames:
    if not (len(frames) and isinstance(stage.plugin, Normalises)):
        return frames
    with stage.blamed():
        given = stage.plugin.normalise(frames, context)
    streams = given.streams if isinstance(given, Frames) else ()
    given = given.values if isinstance(given, Frames) else given
    values = _numbers(stage, "frames", given, (len(frames.values), None), np.float32)
    if not values.shape[1]:
        raise stage.fault("gave frames of no values.")
    if streams and sum(streams) != values.shape[1]:
        raise stage.fault("gave streams whose widths do not add up to that of its frames.")
    return replace(frames, values=values, streams=streams)


def calibrate(stage: Stage[Matcher], frames: Frames, context: Context) -> Stage[Matcher]:
    if not (len(frames) and isinstance(stage.plugin, Calibrates)):
        return stage
    with stage.blamed():
        calibrated: object = stage.plugin.calibrate(frames, context)
    if not isinstance(calibrated, type(stage.plugin)):
        raise stage.fault("did not give a matcher of its own class from calibrate().")
    return replace(stage, plugin=calibrated)


def match(stage: Stage[Matcher], frames: Frames, context: Context) -> MatchGraph:
    with stage.blamed():
        graph: object = stage.plugin.match(frames, context)
    if not isinstance(graph, MatchGraph):
        raise stage.fault(f"gave a {type(graph).__name__}, not a MatchGraph.")
    fragments = _numbers(stage, "fragments", graph.fragments, (None, 3), np.int64)
    edges = _numbers(stage, "edges", graph.edges, (None, 2), np.int64)
    distortion = _numbers(stage, "distortions", graph.distortion, (len(edges),), np.float64)
    similarity = _numbers(stage, "similarities", graph.similarity, (len(edges),), np.float64)
    utterance, start, end = fragments.T
    if np.any((utterance < 0) | (utterance >= len(frames))):
        raise stage.fault("gave a fragment of an utterance that does not exist.")
    if np.any((start < 0) | (start >= end) | (end > frames.lengths[utterance])):
        raise stage.fault("gave a fragment that is empty or lies outside its utterance.")
    if np.any((edges < 0) | (edges >= len(fragments))):
        raise stage.fault("gave an edge to a fragment that does not exist.")
    if np.any((similarity < 0) | (similarity > 1)):
        raise stage.fault("gave a similarity outside 0 to 1.")
    return MatchGraph(fragments, edges, distortion, similarity)


def cluster(stage: Stage[Clusterer], graph: MatchGraph, context: Context) -> Ints:
    if not len(graph.edges):
        return np.full(len(graph.fragments), -1)
    with stage.blamed():
        labels = stage.plugin.cluster(graph, context)
    return _numbers(stage, "labels", labels, (len(graph.fragments),), np.int64)


def _plain(stage: Stage[Any], what: str, given: Any) -> dict[str, Any]:
    try:
        text = json.dumps({**given}, allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError) as error:
        raise stage.fault(f"gave {what} that JSON cannot hold: {error}.") from None
    return dict(json.loads(text))


def evaluate(
    stage: Stage[Evaluator], lexicon: Lexicon, gold: Alignment, context: Context
) -> Scores:
    with stage.blamed():
        scores = stage.plugin.evaluate(lexicon, gold, context)
    return _plain(stage, "scores", scores)


def learn(stage: Stage[Segmenter], transcript: Transcript, context: Context) -> Learned:
    with stage.blamed():
        learned = stage.plugin.learn(transcript, context)
    return _plain(stage, "a model", learned)


def parser(stage: Stage[Segmenter], learned: Learned) -> Callable[[Transcript], Flags]:
    with stage.blamed():
        parse = stage.plugin.parser(learned)

    def checked(transcript: Transcript) -> Flags:
        with stage.blamed():
            ends = np.asarray(parse(transcript))
        if ends.shape != transcript.phones.shape or ends.dtype != bool:
            raise stage.fault(
                f"gave {ends.dtype} of shape {ends.shape}, not a bool for each phone."
            )
        return np.asarray(ends | transcript.final)

    return checked
