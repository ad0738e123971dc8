"""Scores, gold and readers, on cases small enough to work out exactly."""

import json

import pytest
from annotating import bullet, chat, rttm, textgrid, write
from synthetic import gold_of, lexicon_of

from pywordseg import Context, Corpus, Recording, Selection, Utterance, _core
from pywordseg.corpus.gold import read_gold, restricted
from pywordseg.evaluators.words import Words
from pywordseg.evaluators.zerospeech import ZeroSpeech
from pywordseg.formats.chat import read_chat
from pywordseg.formats.count_table import read_count_table
from pywordseg.formats.kaldi import TO_THE_END, read_kaldi
from pywordseg.formats.rttm import read_rttm
from pywordseg.formats.subtitles import read_subtitles
from pywordseg.formats.transcriber import read_trs
from pywordseg.formats.whisper import read_whisper
from pywordseg.scoring.cluster_table import summarise
from pywordseg.spans import Cover


def timed_gold(folder, corpus=None, selection=None, **tiers):
    """Gold of the recording r, from rows of (start, end, label) for words and for phones."""
    path = write(folder / "r.TextGrid", textgrid(*tiers.items(), end=60))
    return read_gold([path], corpus, selection or Selection(), [])


def corpus_of(folder, *utterances):
    recordings = (Recording("r", folder / "r.wav", 60),)
    return Corpus(recordings, tuple(Utterance(0, *each) for each in utterances))


def labels(tier):
    return [tier.labels[k] for k in tier.label]


def turns(document):
    assert not document.problems
    return [(i.start, i.end, i.speaker, i.label) for i in document.intervals]


def words(gold, *clusters, **choices):
    return Words().evaluate(lexicon_of(*clusters, **choices), gold, Context())


def zerospeech(gold, *clusters):
    return ZeroSpeech().evaluate(lexicon_of(*clusters), gold, Context())


@pytest.mark.parametrize(("label", "found"), [("cat", 2), ("<unk>", 0), ("xxx", 0), ("yyy", 0)])
def test_an_unknown_word_is_never_found(tmp_path, label, found):
    gold = timed_gold(tmp_path, words=[(0, 1, label), (2, 3, label)])
    assert words(gold, [("r", 0, 1), ("r", 2, 3)])["tokens"] == found


@pytest.mark.parametrize(("count", "cohesion"), [(4, None), (5, 3 / 5)])
def test_cohesion_takes_five_found_tokens(tmp_path, count, cohesion):
    gold = timed_gold(tmp_path, words=[(k, k + 0.5, "cat") for k in range(count)])
    cats = [("r", k, k + 0.5) for k in range(count)]
    assert words(gold, cats[:2], cats[2:])["cohesion"] == cohesion


@pytest.mark.parametrize(
    ("lengths", "recall"),
    [([0.25] * 11, 1), ([0.5] * 10, None), ([0.24] * 6 + [0.9] * 5, None)],
    ids=["just enough", "too few", "too short"],
)
def test_a_frequent_word_has_over_ten_tokens_and_a_median_of_250_ms(tmp_path, lengths, recall):
    gold = timed_gold(tmp_path, words=[(k, k + each, "cat") for k, each in enumerate(lengths)])
    assert words(gold, [("r", 0, 0.25), ("r", 1, 1.25)])["frequent_recall"] == recall


@pytest.mark.parametrize(("end", "found"), [(2.94, 0), (2.95, 2), (3.05, 2), (3.06, 0)])
def test_without_phones_a_words_edges_are_found_within_50_ms(tmp_path, end, found):
    gold = timed_gold(tmp_path, words=[(0, 1, "cat"), (2, 3, "cat")])
    assert words(gold, [("r", 0, 1), ("r", 2, end)])["tokens"] == found


def test_a_word_rounded_apart_from_its_phones_gains_no_neighbour(tmp_path):
    phones = [(k, k + 1, phone) for k, phone in enumerate("xaxax")]
    gold = timed_gold(tmp_path, phones=phones, words=[(0.999, 2, "a"), (3, 4.001, "a")])
    assert words(gold, [("r", 1, 2), ("r", 3, 4)])["tokens"] == 2


@pytest.mark.parametrize(("speaker", "word"), [("Ann", "cat"), ("Bob", "dog")])
def test_a_fragment_is_laid_over_its_own_speakers_gold(tmp_path, speaker, word):
    tiers = {"Ann - words": [(0, 1, "cat")], "Bob - words": [(0, 1, "dog")]}
    gold = timed_gold(tmp_path, corpus_of(tmp_path, (0, 1, "Ann"), (0, 1, "Bob")), **tiers)
    [summary] = summarise(lexicon_of([("r", 0, 1)], speakers={"r": speaker}), gold, [1])
    assert summary.word == word


def test_coverage_and_overlap_leave_out_silence_and_spoken_noise(tmp_path):
    gold = gold_of(tmp_path, r="a.b _ SPN c.d")
    scores = zerospeech(gold, [("r", 0, 0.2), ("r", 0.1, 0.4)])
    # Of four phones, a is held once and b twice.
    assert (scores["coverage"], scores["overlap"]) == (2 / 4, 3 / 2)


def test_a_fragment_without_gold_is_not_counted_as_without_speech(tmp_path):
    cluster = [("r", 0, 0.2), ("r", 0.2, 0.3), ("s", 0, 0.2)]
    assert zerospeech(gold_of(tmp_path, r="a.b _"), cluster)["without_speech"] == 1 / 2


def test_a_stretch_in_two_clusters_is_one_discovery(tmp_path):
    gold, word = gold_of(tmp_path, r="a.b c.d e.f"), ("r", 0, 0.2)
    scores = zerospeech(gold, [word, ("r", 0.2, 0.3)], [word, ("r", 0.4, 0.6)])
    assert scores["token"]["precision"] == 2 / 3


def test_fragments_that_only_touch_are_grouped(tmp_path):
    scores = zerospeech(gold_of(tmp_path, r="a.b a.b"), [("r", 0, 0.2), ("r", 0.2, 0.4)])
    assert scores["grouping"] == {"precision": 1, "recall": 1, "fscore": 1}


def test_a_fragment_is_compared_with_the_word_of_which_it_holds_the_largest_share(tmp_path):
    units = [(0, 1, "a"), (1, 1.02, "b")]
    # The fragment holds 25 ms of the first word, and all 20 ms of the second.
    scores = zerospeech(timed_gold(tmp_path, words=units, phones=units), [("r", 0.975, 1.02)])
    assert scores["token"]["precision"] == 1


def test_sampled_ned_weighs_each_transcript_by_its_tokens(tmp_path, monkeypatch):
    phones = ["a"] * 900 + [f"p{k}" for k in range(100)]
    gold = gold_of(tmp_path, r=" ".join(phones))
    monkeypatch.setattr("pywordseg.evaluators.zerospeech.MOST_EXACT", 100)
    scores = zerospeech(gold, [("r", k / 10, (k + 1) / 10) for k in range(1000)])
    # Only the pairs of two a's are alike. The sample's standard error is about 0.014.
    assert scores["ned"] == pytest.approx(1 - 900 * 899 / (1000 * 999), abs=0.06)


def test_half_of_a_word_counts_towards_purity(tmp_path):
    gold = gold_of(tmp_path, r="a.b a.b c.d.e")
    [summary] = summarise(lexicon_of([("r", 0, 0.2), ("r", 0.2, 0.4), ("r", 0.3, 0.7)]), gold, [1])
    assert (summary.word, summary.purity) == ("ab", 1)


@pytest.mark.parametrize(("end", "partial"), [(0.6, True), (0.7, False)])
def test_a_word_that_lacks_a_quarter_is_partial(tmp_path, end, partial):
    gold = gold_of(tmp_path, r="a.b.c.d.e.f.g.h")
    assert summarise(lexicon_of([("r", 0, end)]), gold, [1])[0].partial is partial


def test_one_speaker_in_two_recordings_counts_once():
    speakers = {"r": "Ann", "s": "Ann", "t": "Bob"}
    lexicon = lexicon_of([(name, 0, 1) for name in speakers], speakers=speakers)
    assert summarise(lexicon, None, [1])[0].speakers == 2


def test_without_words_a_transcript_is_phones_less_silence(tmp_path):
    gold = timed_gold(tmp_path, phones=[(0, 1, "a"), (1, 2, "sil"), (2, 3, "b")])
    assert summarise(lexicon_of([("r", 0, 3)]), gold, [1])[0].fragments[0].transcript == "a b"


def test_a_word_that_two_files_round_differently_counts_once(tmp_path):
    first = write(tmp_path / "1.wrd", "".join(f"r {k} {k + 1} w{k}\n" for k in range(5)))
    second, problems = write(tmp_path / "2.wrd", "r 0.004 0.996 w0\n"), []
    gold = read_gold([first, second], None, Selection(), problems)
    assert (labels(gold.words), problems) == (["w0", "w1", "w2", "w3", "w4"], [])


@pytest.mark.parametrize(("start", "kept"), [(0.99, ["a", "b"]), (0.98, ["a"])])
def test_gold_phones_may_overlap_by_10_ms(tmp_path, start, kept):
    assert labels(timed_gold(tmp_path, phones=[(0, 1, "a"), (start, 2, "b")]).phones) == kept


def test_in_one_track_a_speakers_silence_hides_none_of_anothers_phones(tmp_path):
    tiers = {
        "Ann - phones": [(0, 1, "a"), (1, 4, "sil")],
        "Bob - phones": [(0, 2, "sil"), (2, 3, "b")],
    }
    assert labels(timed_gold(tmp_path, **tiers).phones) == ["a", "b"]


def test_gold_is_kept_if_half_of_it_lies_in_a_chosen_utterance(tmp_path):
    corpus, units = corpus_of(tmp_path, (1, 4, "MOT")), [(0, 2, "half"), (3, 6, "third")]
    gold = timed_gold(tmp_path, corpus, Selection(speakers="MOT"), words=units)
    assert labels(gold.words) == ["half"]


def test_gold_is_dropped_if_half_of_it_is_left_out(tmp_path):
    gold = timed_gold(tmp_path, words=[(0, 2, "half"), (3, 6, "third")])
    kept = restricted(gold, corpus_of(tmp_path, (0, 6, "MOT")), {"r": Cover([(1, 4)])})
    assert labels(kept.words) == ["third"]


def test_a_channels_gold_goes_to_the_speaker_on_that_channel(tmp_path):
    path = write(tmp_path / "all.ctm", "r A 0 1 yes\nr B 0 1 no\n")
    corpus = corpus_of(tmp_path, (0, 1, "Ann", 2), (0, 1, "Bob", 1))
    gold = read_gold([path], corpus, Selection(), [])
    assert (gold.tracks, labels(gold.words)) == ((("r", "Ann"), ("r", "Bob")), ["no", "yes"])


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("words/phones.ctm", "r 1 0 1 x_B\n", ([], ["x"])),
        ("phones/words.ctm", "r 1 0 1 x_B\n", (["x_B"], [])),
        ("words/r.lab", "0 10000000 x\n", (["x"], [])),
        ("labels/words.lab", "0 10000000 x\n", ([], ["x"])),
    ],
)
def test_a_gold_files_path_says_whether_it_holds_words_or_phones(tmp_path, name, text, wanted):
    gold = read_gold([write(tmp_path / name, text)], None, Selection(), [])
    assert (labels(gold.words), labels(gold.phones)) == wanted


def test_a_pause_of_300_ms_parts_a_chat_utterance(tmp_path):
    body = f"*MOT:\tlook {bullet(0, 1)} at {bullet(1.29, 2)} that . {bullet(2.3, 3)}\n"
    document = read_chat(write(tmp_path / "a.cha", chat(body=body)))
    assert turns(document) == [(0, 2, "MOT", "look at"), (2.3, 3, "MOT", "that .")]


def test_kaldi_counts_channels_from_zero_and_may_leave_the_end_open(tmp_path):
    document = read_kaldi(write(tmp_path / "segments", "u a 1 2 0\nv a 3 -1 1\nw a 4 -1.0\n"))
    assert [(i.start, i.end, i.channel) for i in document.intervals] == [
        (1, 2, 1),
        (3, TO_THE_END, 2),
        (4, TO_THE_END, 0),
    ]


def test_rttm_channels_that_start_at_zero_are_counted_from_one(tmp_path):
    text = rttm([(1, 2, "Ann")]).replace("a 1", "a 0") + rttm([(3, 4, "Bo")])
    assert [i.channel for i in read_rttm(write(tmp_path / "a.rttm", text)).intervals] == [1, 2]


def test_whisper_cpp_gives_its_offsets_in_milliseconds(tmp_path):
    text = json.dumps({"transcription": [{"offsets": {"from": 1000, "to": 2500}, "text": "see"}]})
    assert turns(read_whisper(write(tmp_path / "a.json", text))) == [(1, 2.5, "", "see")]


def test_whisperx_subtitles_name_their_speaker(tmp_path):
    path = write(tmp_path / "a.srt", "1\n00:00:01,000 --> 00:00:02,500\n[SPEAKER_01]: see\n")
    assert turns(read_subtitles(path)) == [(1, 2.5, "SPEAKER_01", "see")]


def test_transcriber_gives_each_speaker_of_a_turn_their_own_words(tmp_path):
    text = (
        '<Trans><Turn speaker="Ann Bo" startTime="1" endTime="2"><Sync time="1"/>'
        '<Who nb="1"/>yes<Who nb="2"/>no</Turn></Trans>'
    )
    document = read_trs(write(tmp_path / "a.trs", text))
    assert turns(document) == [(1, 2, "Ann", "yes"), (1, 2, "Bo", "no")]


def test_a_count_tables_columns_are_put_in_the_order_of_its_rows(tmp_path):
    names, counts = read_count_table(write(tmp_path / "counts.csv", ",v,c\nc,1,2\nv,3,4\n"))
    assert (names, counts.tolist()) == (("c", "v"), [[2, 1], [4, 3]])


def test_ratio_q_ignores_an_edge_from_a_fragment_to_itself():
    # If the heavy loop counted, the chain of four would become one cluster.
    edges = [(0, 1), (1, 2), (2, 3), (4, 4)]
    assert _core.cluster_by_ratio(5, edges, [1, 1, 1, 100]).tolist() == [0, 0, 2, 2, 4]
