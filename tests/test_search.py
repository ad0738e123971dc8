import json

import numpy as np
import pytest
import soundfile
from synthetic import DEMO, RATE, write_audio

import pywordseg
from pywordseg import InputError
from pywordseg.formats.phn import read_phn

WORDS = read_phn(DEMO / "gold.wrd").intervals


def tokens(label):
    return [word for word in WORDS if word.label == label]


def share_right(hits, label):
    def right(hit):
        middle = (hit.start + hit.end) / 2
        return any(w.recording == hit.recording and w.start < middle < w.end for w in tokens(label))

    return np.mean([right(hit) for hit in hits])


def test_a_span_finds_itself_and_then_its_word(cli):
    word = tokens("banana")[0]
    query = f"{word.recording}:{word.start}-{word.end}"
    listed = json.loads(cli("search", query, DEMO, "--top", 5, "--json").stdout)["hits"]
    hits = [pywordseg.Hit(**hit) for hit in listed]
    assert hits[0].start == pytest.approx(word.start, abs=0.03)
    assert hits == sorted(hits, key=lambda hit: hit.distortion)
    assert (len(hits), share_right(hits, "banana")) == (5, 1)


def test_a_quiet_clip_with_silence_around_it_among_several_speakers(tmp_path):
    word = tokens("banana")[0]
    samples, _ = soundfile.read(DEMO / f"{word.recording}.ogg")
    clip = np.pad(samples[round(word.start * RATE) : round(word.end * RATE)] / 3, RATE)
    for k, file in enumerate(sorted(DEMO.glob("*.ogg"))):
        write_audio(tmp_path / "corpus" / str(k) / f"{file.stem}.wav", soundfile.read(file)[0])
    hits = pywordseg.search(write_audio(tmp_path / "q.wav", clip), tmp_path / "corpus", top=5)
    assert share_right(hits, "banana") == 1


def test_a_cluster_finds_its_word(tmp_path):
    run = pywordseg.run(DEMO, gold=DEMO, out=tmp_path)
    best = next(s for s in pywordseg.show(run) if s.purity == 1 and not s.partial)
    assert (
        share_right(pywordseg.search(f"{tmp_path}:{best.cluster}", DEMO, top=best.size), best.word)
        > 0.8
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("nowhere.wav", "is no audio file"),
        ("nowhere:1-2", "no recording 'nowhere'"),
        ("3-toys:2-1", "comes before"),
        ("3-toys:900-901", "ends at 901"),
        ("3-toys:1-1.01", "A query needs"),
    ],
)
def test_a_bad_query_is_explained(query, message):
    with pytest.raises(InputError, match=message):
        pywordseg.search(query, DEMO)


def test_top_only_cuts_the_list():
    word, run = tokens("banana")[0], pywordseg.run(DEMO)
    for query in (f"{word.recording}:{word.start}-{word.end}", (run, 1)):
        many = pywordseg.search(query, DEMO, top=300)
        assert len(many) == 300
        assert [pywordseg.search(query, DEMO, top=top) for top in (3, 40)] == [many[:3], many[:40]]
