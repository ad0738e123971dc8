"""The command that looks a corpus over."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

import pywordseg

from . import options

LISTED_RECORDINGS = 40


def _summary(found: pywordseg.Survey) -> dict[str, Any]:
    """Where speech is left to detection, its length is not known yet."""
    corpus = found.corpus
    recordings: list[dict[str, Any]] = [
        {
            "id": r.id,
            "path": r.path,
            "minutes": r.duration / 60,
            "annotations": found.annotations.get(r.id, []),
            "speakers": [],
            "utterances": 0 if r.id in found.annotations else None,
            "speech_minutes": 0.0 if r.id in found.annotations else None,
            "left_out_minutes": found.unannotated.get(r.id, 0.0) / 60,
        }
        for r in corpus.recordings
    ]
    speakers: dict[str, dict[str, float]] = defaultdict(
        lambda: {"utterances": 0, "speech_minutes": 0.0, "unannotated_minutes": 0.0}
    )
    for utterance in corpus.utterances:
        row, minutes = recordings[utterance.recording], (utterance.end - utterance.start) / 60
        if utterance.speaker not in row["speakers"]:
            row["speakers"].append(utterance.speaker)
        if utterance in found.to_detect:
            speakers[utterance.speaker]["unannotated_minutes"] += minutes
            continue
        for total in (row, speakers[utterance.speaker]):
            total["utterances"] += 1
            total["speech_minutes"] += minutes
    return {
        "recordings": recordings,
        "speakers": speakers,
        "tiers": [
            {"file": path, "used": each.use in ("utterances", "joined"), **each._asdict()}
            for path, uses in found.tiers.items()
            for each in uses
        ],
        "skipped": [{"path": path, "reason": why} for path, why in found.skipped.items()],
        "problems": [problem._asdict() for problem in found.problems],
    }


def _print_tiers(tiers: list[dict[str, Any]]) -> None:
    """Files that have the same tier for the same reason share a row."""
    from .tables import print_table

    files = defaultdict(list)
    for each in tiers:
        used = {"utterances": "yes", "joined": "joined into utterances"}.get(each["use"], "no")
        files[each["tier"], used, each["reason"]].append(each["file"].name)
    if files:
        print_table(
            ["tier", "used", "why", "in"],
            (
                [*row, own[0] if len(own) == 1 else f"{len(own)} files"]
                for row, own in files.items()
            ),
        )


def _print(found: pywordseg.Survey, summary: dict[str, Any]) -> None:
    from .tables import print_table

    print_table(
        ["recording", "minutes>", "utterances from", "utterances>", "speech minutes>", "speakers"],
        (
            [
                r["id"],
                r["minutes"],
                ", ".join(file.name for file in r["annotations"]) or "speech detection",
                r["utterances"],
                r["speech_minutes"],
                ", ".join(r["speakers"]),
            ]
            for r in summary["recordings"][:LISTED_RECORDINGS]
        ),
    )
    if (more := len(summary["recordings"]) - LISTED_RECORDINGS) > 0:
        print(f"--json lists {more} more recordings.")
    print_table(
        ["speaker", "utterances>", "speech minutes>", "minutes left to speech detection>"],
        ([name, *totals.values()] for name, totals in summary["speakers"].items()),
    )
    _print_tiers(summary["tiers"])
    for path, why in found.skipped.items():
        print(f"Skipped: {path}: {why}.")
    for problem in found.problems:
        print(f"{'Error' if problem.error else 'Warning'}: {problem}")
    print(found.describe())


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=options.PATH)
@options.gold
@options.selection
@options.features
@options.set_options
@options.config
@options.as_json
def check(corpus: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """List what a run would use and skip, and every problem."""
    from .tables import print_json

    found = pywordseg.check(corpus, **choices)
    if as_json:
        print_json(_summary(found))
    else:
        _print(found, _summary(found))
    if found.errors and not choices["skip_bad"]:
        raise pywordseg.InputError(f"A run would stop. Errors: {len(found.errors)}.")
