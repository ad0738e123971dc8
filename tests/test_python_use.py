"""The library inside other people's programs."""

import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from annotating import write
from synthetic import DEMO, write_audio

import pywordseg
from pywordseg import Context, InputError
from pywordseg.evaluators.entropy_reduction import EntropyReduction
from pywordseg.storage.checkpoints import Checkpoints

SCENE = DEMO / "3-toys.ogg"


def test_only_no_corpus_means_the_demo(tmp_path):
    write_audio(tmp_path / "mine.ogg")
    assert [r.id for r in pywordseg.run(tmp_path.glob("*.ogg")).corpus.recordings] == ["mine"]
    for nothing in (tmp_path.glob("*.wav"), []):
        with pytest.raises(InputError, match=r"matches none|empty list"):
            pywordseg.run(nothing)


@pytest.mark.posix
def test_a_child_that_is_forked_after_a_run_can_run():
    script = f"""
import os, signal, pywordseg
run = lambda: pywordseg.run({str(SCENE)!r}, preset="mcinnes-goldwater", threads=2)
run()
if not os.fork():
    signal.alarm(60)
    os._exit(not len(run().lexicon))
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_plugins_helper_module_is_part_of_its_identity(tmp_path):
    write(
        tmp_path / "mine.py",
        "import pywordseg\nclass Mine(pywordseg.Plugin):\n def cluster(s, g, c): import helper",
    )
    script = (
        "import mine, pywordseg.plugin.stage as s\n"
        "print(s.configure('clusterers', mine.Mine(), {}).identity())"
    )

    def identity(helper):
        write(tmp_path / "helper.py", helper)
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    assert identity("A = 1") == identity("A = 1") != identity("A = 2")


def test_blocks_tell_long_array_keys_apart(tmp_path):
    keys = np.zeros((2, 5000))
    keys[1, 2500] = 1
    blocks = Context(threads=1, checkpoints=Checkpoints(tmp_path)).blocks(
        "b", lambda _, k, __: {"k": np.array(k)}, None, [0, 1], keys=keys
    )
    assert [int(block["k"]) for block in blocks] == [0, 1]


def test_cluster_and_evaluate_keep_the_runs_evaluators_versions_and_warnings(tmp_path):
    options = {"entropy-reduction.smoothing": 500}
    run = pywordseg.run(out=tmp_path, evaluators=["entropy-reduction"], options=options)
    assert run.scores != pywordseg.evaluate(run, options={"entropy-reduction.smoothing": 0.5})
    run.record["versions"]["a-matcher"] = "1"
    again = pywordseg.cluster(run)
    assert run.scores == pywordseg.evaluate(tmp_path) == again.scores
    assert run.scores == pywordseg.evaluate(run, evaluators=[EntropyReduction()], options=options)
    assert again.record["warnings"] == run.record["warnings"] != []
    assert again.record["versions"] == run.record["versions"]


def test_each_run_records_its_own_warnings_at_any_log_level(tmp_path, caplog):
    caplog.set_level(logging.CRITICAL, "pywordseg")
    silent = write_audio(tmp_path / "a.wav", np.zeros(16_000))
    with ThreadPoolExecutor(2) as pool:
        demo, empty = (run.record["warnings"] for run in pool.map(pywordseg.run, [None, silent]))
    assert [text[:9] for text in demo + empty] == ["No corpus", "No cluste"]


def test_a_config_file_takes_what_the_flags_take(tmp_path):
    text = (
        'speaker = "demo"\nskip-bad = true\n[offset]\nday1.eaf = 3\n[matcher]\nword-length = 0.3\n'
    )
    used = pywordseg.run(SCENE, config=write(tmp_path / "c.toml", text)).record["options"]
    assert (used["speakers"], used["offset"]) == (["demo"], {"day1.eaf": 3})
    assert used["matcher"]["word_length"] == 0.3
