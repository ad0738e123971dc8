"""The one way through the stages. Every command takes some of these steps, in this order."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..corpus.gold import read_gold, restricted
from ..corpus.gold_files import gold_files
from ..corpus.problems import report_problems
from ..corpus.survey import Survey
from ..corpus.surveyor import survey_corpus
from ..data import Alignment, Frames, Lexicon
from ..errors import InputError, OptionError, counted, warn
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import Evaluator, Fingerprints, KeepsFrames, NeedsGoldTier, Scores
from ..plugin.stage import Stage
from ..results.provenance import Journal
from ..results.run import Run, save_run
from ..stages.clustering import cluster_groups
from ..stages.frontend.assemble import Speech, extract_speech
from ..stages.groups import utterance_groups
from ..stages.matching import match_groups, require_feasible
from ..stages.settings import Settings
from ..storage.checksums import file_hash
from .paths import Paths, as_paths

DEMO = Path(__file__).parents[1] / "demo"


class Inputs(NamedTuple):
    corpus: list[Path]
    gold: list[Path]


class Surveyed(NamedTuple):
    survey: Survey
    gold: Alignment | None


def inputs_or_demo(corpus: Paths | None, gold: Paths) -> Inputs:
    if corpus is not None:
        return inputs_of(corpus, gold)
    warn("No corpus was given, so this is the bundled demo: synthetic speech.")
    return Inputs([DEMO], as_paths(gold) or [DEMO])


def is_demo(run: Run) -> bool:
    return all(r.path and r.path.parent == DEMO for r in run.corpus.recordings)


def inputs_of(corpus: Paths, gold: Paths = ()) -> Inputs:
    if not (paths := as_paths(corpus)):
        raise InputError("The corpus is an empty list. Give folders or files of audio.")
    return Inputs(paths, as_paths(gold))


def survey(inputs: Inputs, settings: Settings, context: Context, hashed: bool = True) -> Surveyed:
    """Reads the annotations and the gold, and collects their problems."""
    selection, features = settings.general, settings.features.plugin
    found = survey_corpus(inputs.corpus, selection, settings.speech, features, context, hashed)
    if not (inputs.gold and found.corpus.recordings):
        return Surveyed(found, None)
    return Surveyed(found, read_gold(inputs.gold, found.corpus, selection, found.problems))


def open_corpus(
    inputs: Inputs, settings: Settings, context: Context, quiet: bool = False
) -> Surveyed:
    """Surveys the corpus, and stops at its errors. `quiet` leaves out its warnings."""
    surveyed = survey(inputs, settings, context)
    if not quiet or surveyed.survey.errors:
        report_problems(surveyed.survey.problems, settings.general.skip_bad)
        logging.getLogger("pywordseg").info("%s", surveyed.survey.describe())
    return surveyed


def admit(surveyed: Surveyed, settings: Settings) -> None:
    """Refuses a search that is too large, before any audio is decoded."""
    require_feasible(settings, surveyed.survey.corpus)


def extract(
    surveyed: Surveyed, settings: Settings, context: Context
) -> tuple[Speech, Alignment | None]:
    """Gives the utterances with their raw features, and the gold of what is used in the end."""
    (found, gold), speech = surveyed, extract_speech(surveyed.survey, settings, context)
    if gold and (speech.copied or len(speech.corpus.recordings) < len(found.corpus.recordings)):
        gold = restricted(gold, speech.corpus, speech.copied)
    return speech, gold


def frames_to_keep(speech: Speech, settings: Settings) -> Frames | None:
    return speech.frames if keeps_frames(settings.features) else None


def keeps_frames(features: Stage[Any]) -> bool:
    return isinstance(features.plugin, KeepsFrames) and features.plugin.keep_frames


def fingerprints(run: Run, settings: Settings) -> list[str]:
    """Gives the hash of the features' model, or whatever else they depend on besides the audio."""
    if not isinstance(plugin := settings.features.plugin, Fingerprints):
        return []
    with settings.features.blamed():
        return list(dict.fromkeys(map(plugin.fingerprint, run.corpus.recordings)))


def suggest_preset(run: Run, settings: Settings) -> None:
    if settings.features.name == "mfcc" and len(run.corpus.speakers) > 1:
        logging.getLogger("pywordseg").info(
            "With several speakers, --preset pretrained finds far more of their shared words."
        )


def normalise(speech: Speech, settings: Settings, context: Context) -> Speech:
    return speech._replace(frames=contracts.normalise(settings.features, speech.frames, context))


def match(speech: Speech, gold: Alignment | None, settings: Settings, context: Context) -> Run:
    """Gives a run in which nothing is clustered yet."""
    groups = utterance_groups(speech.corpus, settings.general.group_by)
    matcher, graph = match_groups(settings, speech.frames, groups, context)
    record = {"options": replace(settings, matcher=matcher).record()}
    alone = np.zeros(len(graph.fragments), np.int64)
    return Run(
        speech.corpus, graph, speech.frames.step, alone, record, gold, outlines=speech.outlines
    )


def cluster(run: Run, clusterer: Stage[Any], context: Context) -> Run:
    groups = utterance_groups(run.corpus, run.record["options"]["group_by"])
    return replace(run, clusters=cluster_groups(clusterer, run.graph, groups, context))


def usable_evaluators(
    evaluators: Sequence[Stage[Evaluator]], gold: Alignment | None, asked: bool
) -> list[Stage[Evaluator]]:
    """Picks the evaluators that the gold is enough for. One that was asked for by name must be."""
    if gold is None:
        if asked:
            raise OptionError("An evaluator needs gold. Give it with --gold.")
        return []
    usable = []
    for stage in evaluators:
        needs = stage.plugin.needs if isinstance(stage.plugin, NeedsGoldTier) else None
        if needs is None or len(gold.words if needs == "words" else gold.phones):
            usable.append(stage)
        elif asked:
            raise OptionError(f"'{stage.name}' needs gold {needs}. Add them with --gold.")
        else:
            warn(f"The gold has no {needs}, so there is no '{stage.name}' score.")
    return usable


def score(
    evaluators: Sequence[Stage[Evaluator]], lexicon: Lexicon, gold: Alignment, context: Context
) -> Scores:
    return {stage.name: contracts.evaluate(stage, lexicon, gold, context) for stage in evaluators}


def _explain_if_empty(run: Run) -> None:
    counts = run.counts
    if not counts["utterances"]:
        seconds = sum(recording.duration for recording in run.corpus.recordings)
        warn(
            f"No clusters: no speech was detected in {seconds:.2f} s of audio. It is silent, too "
            "short, or noise or music; "
            "if it is faint or whispered, try --set speech.mode=1 --set speech.voiced_only=false."
        )
    elif run.token_confidence is not None:
        if not counts["fragments"]:
            warn("No clusters: none of the words was found in this speech.")
    elif not counts["matches"]:
        warn(
            f"No clusters: nothing in {counted(len(run.corpus.utterances), 'utterance')}, "
            f"{counts['speech_seconds']:.1f} s of speech, occurs twice. Add speech or loosen "
            "the matcher's options."
        )
    elif not counts["clusters"]:
        warn(f"No clusters: the clusterer joined none of the {counts['matches']} matches.")


def finish(
    run: Run,
    stages: Sequence[Stage[Any]],
    evaluators: Sequence[Stage[Evaluator]],
    journal: Journal,
    context: Context,
) -> Run:
    """Scores a clustered run, and saves it if it has a folder."""
    with journal.stage("evaluation"):
        _explain_if_empty(run)
        scores = score(evaluators, run.lexicon, run.gold, context) if run.gold else None
    run = replace(run, scores=scores, record=run.record | journal.record([*stages, *evaluators]))
    if run.folder:
        save_run(run, run.folder)
    return run


def hashes(files: Iterable[Path]) -> list[dict[str, str]]:
    return [{"path": str(path.absolute()), "sha256": file_hash(path)} for path in files]


def annotation_hashes(found: Survey) -> list[dict[str, str]]:
    return hashes(dict.fromkeys(file for own in found.annotations.values() for file in own))


def gold_hashes(paths: Sequence[Path]) -> list[dict[str, str]]:
    return hashes(gold_files(paths))
