import json
import subprocess
import sys
from pathlib import Path

import pytest

import pywordseg
from pywordseg.testing import check_plugin

OURS = [info.name for info in pywordseg.plugins() if info.package == "pywordseg-example"]


def command(*arguments, text=None):
    line = [Path(sys.executable).with_name("pywordseg"), *map(str, arguments)]
    return subprocess.run(line, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_there_is_one_of_every_kind():
    assert len(OURS) == 6


@pytest.mark.parametrize("name", OURS)
def test_it_keeps_its_contract(name):
    check_plugin(name)


def test_the_preset_finds_words(tmp_path):
    scores = json.loads(command("run", "--preset", "example", "--out", tmp_path, "--json"))[
        "scores"
    ]
    assert scores["zerospeech"]["ned"] < 0.5
    assert scores["zerospeech"]["coverage"] > 0.2
    assert 0 < scores["edge-error"]["start"] < 0.2


def test_the_segmenter_cuts_out_what_it_heard_alone():
    lines = command("segment", "--segmenter", "known-utterances", text="dog\ndog\nthedogruns\n")
    assert lines.splitlines()[-1] == "the dog runs"
