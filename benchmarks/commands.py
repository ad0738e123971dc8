"""Times every command on speech, and the Python call behind it, on all cores.

Usage: commands.py CORPUS...

A cell has the command's wall seconds, the call's in a warm process, and the command's peak MB.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from runs import cost

import pywordseg

PRESETS = ("default", "mcinnes-goldwater", "online", "pretrained", "park-glass")


def jobs(corpus, folder):
    """Each one's name, command line and call."""
    run, out = folder / "default", folder / "out"
    found = pywordseg.check(corpus).corpus
    query = f"{found.recordings[0].id}:1.0-1.5"
    yield "check", ["check", corpus], lambda: pywordseg.check(corpus)
    for preset in PRESETS:
        yield (
            f"run --preset {preset}",
            ["run", corpus, "--preset", preset, "--out", folder / preset],
            lambda preset=preset: pywordseg.run(corpus, preset=preset, out=out),
        )
    yield "cluster", ["cluster", run], lambda: pywordseg.cluster(run, out=out)
    yield "show", ["show", run], lambda: pywordseg.show(run)
    yield "report", ["report", run], lambda: pywordseg.report(run)
    for form in ("csv", "textgrid", "lift", "clips"):
        yield (
            f"export --format {form}",
            ["export", run, "--format", form],
            lambda form=form: pywordseg.export(run, form, out),
        )
    yield "measures", ["measures", run], lambda: pywordseg.measures(run)
    yield "search", ["search", query, corpus], lambda: pywordseg.search(query, corpus)
    yield "search, in the run", ["search", query, run], lambda: pywordseg.search(query, run)
    if pywordseg.show(run):
        yield (
            "tag, all clusters",
            ["tag", run, "--out", folder / "tagged"],
            lambda: pywordseg.tag(run, out=out),
        )
    yield (
        "sweep, two clusterers",
        ["sweep", corpus, "--clusterer", "leiden,newman-ratio", "--out", folder / "sweep"],
        lambda: pywordseg.sweep(corpus, {"clusterer": ["leiden", "newman-ratio"]}, out=out),
    )


pywordseg.run()
for corpus in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as name:
        for job, arguments, call in jobs(corpus, folder := Path(name)):
            command, started = cost(*arguments), time.perf_counter()
            call()
            seconds = time.perf_counter() - started
            shutil.rmtree(folder / "out", ignore_errors=True)
            cell = f"{command.wall:.1f}, {seconds:.1f}, {command.megabytes:.0f}"
            print(f"| {Path(corpus).name} | `{job}` | {cell} |", flush=True)
