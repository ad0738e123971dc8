"""Prints results. Markup is off throughout, so users' names and labels stay text."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

import pywordseg

LEADING_CLUSTERS = 20
EXAMPLES = 6
# rich takes a second to fit 2,000 rows to the terminal.
MOST_FITTED_ROWS = 300


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    return console


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else str(value)


def _print_plain(columns: Sequence[str], rows: list[list[str]]) -> None:
    rows = [[name.rstrip(">") for name in columns], *rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = zip(columns, row, gaps, strict=True)
        print("   ".join(g + c if n.endswith(">") else c + g for n, c, g in padded).rstrip())


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], wide: bool = False
) -> None:
    """A column whose name ends in > is set to the right. A `wide` table runs past the terminal's
    edge sooner than lose digits."""
    cells = [[*map(_cell, row)] for row in rows]
    if len(cells) > MOST_FITTED_ROWS:
        return _print_plain(columns, cells)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in columns:
        numeric = name.endswith(">")
        table.add_column(
            name.rstrip(">"),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in cells:
        table.add_row(*row)
    console = _console()
    console.width = 1000 if wide else console.width
    console.print(table)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, default=str))


def print_csv(text: str) -> None:
    """The byte-order mark is for files that Excel opens."""
    print(text.removeprefix("\ufeff"), end="")


def summary_table(
    summaries: Sequence[pywordseg.ClusterSummary], fragments: bool
) -> pywordseg.Table:
    """Gives a row for each cluster, or for each fragment."""
    if fragments:
        columns = {"cluster": int, "recording": str, "start": float, "end": float, "speaker": str}
        columns |= {"transcript": str, "text": str, "translation": str, "confidence": float}
        return pywordseg.Table(
            columns, [(s.cluster, *astuple(f)) for s in summaries for f in s.fragments]
        )
    columns = {
        "cluster": int,
        "label": str,
        "gloss": str,
        "suggestion": str,
        "size": int,
        "speakers": int,
    }
    columns |= {"duration": float, "confidence": float, "word": str, "purity": float}
    rows = [
        (
            *(getattr(s, name) for name in columns),
            " | ".join(filter(None, (f.transcript for f in s.fragments))),
        )
        for s in summaries
    ]
    return pywordseg.Table(columns | {"transcripts": str}, rows)


def _word(summary: pywordseg.ClusterSummary) -> str | None:
    return f"[{summary.word}]" if summary.partial else summary.word


def print_clusters(summaries: Sequence[pywordseg.ClusterSummary]) -> None:
    if not summaries:
        print("There are no clusters to show.")
        return
    with_gold = summaries[0].fragments[0].transcript is not None
    labelled = any(summary.label for summary in summaries)
    hinted = any(summary.suggestion for summary in summaries)
    rows = []
    for s in summaries:
        examples = [
            (f.transcript or "-") if with_gold else f"{f.recording} {f.start:.2f}"
            for f in s.fragments[: EXAMPLES if with_gold else EXAMPLES // 2]
        ]
        if s.size > len(examples):
            examples.append("…")
        listed, label = " | ".join(examples), [s.label] if labelled else []
        label += [s.suggestion] if hinted else []
        gold = [_word(s), None if s.purity is None else f"{s.purity:.0%}"] if with_gold else []
        rows.append(
            [
                s.cluster,
                *label,
                s.size,
                s.speakers,
                f"{s.duration:.2f}",
                f"{s.confidence:.2f}",
                *gold,
                listed,
            ]
        )
    first = ["cluster>", "label"] if labelled else ["cluster>"]
    first += ["suggestion"] if hinted else []
    last = ["word", "purity>", "transcripts"] if with_gold else ["where"]
    print_table([*first, "size>", "speakers>", "seconds>", "confidence>", *last], rows)


def print_fragments(summary: pywordseg.ClusterSummary) -> None:
    word = f", {_word(summary)}, purity {summary.purity:.0%}" if summary.word else ""
    label = f" ({summary.label})" if summary.label else ""
    print(f"Cluster {summary.cluster}{label}: {summary.size} fragments{word}")
    shown = 4 if summary.fragments[0].transcript is None else 5
    print_table(
        ["recording", "start>", "end>", "speaker", "transcript"][:shown],
        ([f.recording, f.start, f.end, f.speaker, f.transcript][:shown] for f in summary.fragments),
    )


def _score_lines(scores: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """One line for each score, or for each innermost group of them."""
    for name, value in scores.items():
        if not isinstance(value, dict):
            yield prefix + name, _cell(value)
        elif any(isinstance(inner, dict) for inner in value.values()):
            yield from _score_lines(value, f"{prefix}{name}: ")
        else:
            yield prefix + name, "  ".join(f"{key} {_cell(v)}" for key, v in value.items())


def print_scores(scores: Mapping[str, Any]) -> None:
    print_table(
        ["evaluator", "score", "value"],
        (
            ("" if k else evaluator, *line)
            for evaluator, own in scores.items()
            for k, line in enumerate(_score_lines(own))
        ),
    )


def _counted(counts: Mapping[str, float], noun: str) -> str:
    return f"1 {noun}" if counts[f"{noun}s"] == 1 else f"{counts[f'{noun}s']} {noun}s"


def _quoted(word: str) -> str:
    """Windows' shells do not take single quotes."""
    if os.name == "nt":
        return word if re.fullmatch(r"[\w\\.:-]+", word) else f'"{word}"'
    return shlex.quote(word)


def print_run(run: pywordseg.Run, as_json: bool) -> None:
    counts = run.counts
    if as_json:
        warnings = run.record["warnings"]
        print_json({"folder": run.folder, **counts, "scores": run.scores, "warnings": warnings})
        return
    if counts["clusters"]:
        print_clusters(pywordseg.show(run, top=LEADING_CLUSTERS))
    if run.scores:
        print_scores(run.scores)
    rest = f"Matched fragments that stay unclustered: {counts['unclustered']}."
    print(
        f"{_counted(counts, 'cluster')} of {_counted(counts, 'fragment')}, from "
        f"{counts['speech_seconds'] / 60:.1f} minutes of speech in "
        f"{_counted(counts, 'utterance')}. "
        f"{rest if run.token_confidence is None else ''}\n"
        f"Saved in {run.folder}. To hear them: pywordseg review {_quoted(str(run.folder))}"
    )


def print_sweep(sweep: pywordseg.Sweep) -> None:
    for table in filter(None, (sweep.headlines(), sweep.by_speaker())):
        varied = len(sweep.varied)
        print_table(
            [*table[0][:varied], *(f"{name}>" for name in table[0][varied:])], table[1:], wide=True
        )
    print(f"{sweep.legend}\nSaved in {sweep.folder}. Open sweep.html there.")


def print_plugins(entries: Sequence[Mapping[str, Any]]) -> None:
    columns = ["kind", "name", "package", "version"]
    rows = [[entry[column] for column in columns] for entry in entries]
    if any("description" in entry or "error" in entry for entry in entries):
        columns.append("check")
        for row, entry in zip(rows, entries, strict=True):
            row.append("FAILS" if "error" in entry else "loads")
    print_table(columns, rows)


def print_plugin(entry: Mapping[str, Any]) -> None:
    print(f"{entry['name']} ({entry['kind']}; {entry['package']} {entry['version']})")
    if "error" in entry:
        return
    print(entry["description"])
    if entry["kind"] == "presets":
        stages = [(stage, entry[stage]) for stage in ("features", "matcher", "clusterer")]
        evaluators = ("evaluators", ", ".join(entry["evaluators"]))
        print_table(["setting", "value"], [*stages, evaluators, *entry["options"].items()])
    elif options := entry["options"].items():
        print_table(
            ["option", "default", "meaning"],
            (
                (name, "-" if o["default"] is None else str(o["default"]), o["help"])
                for name, o in options
            ),
        )
