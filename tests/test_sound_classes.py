import csv
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pywordseg
from pywordseg import InputError, OutputError, Transcript
from pywordseg.phonotactics.bigrams import count_bigrams

TABLE_1 = {
    "c": [-30.33944, -4.304506, -37.922231, 83.536359, -27.353085],
    "edge": [17.48195, -10.933174, -6.048521, -5.281571, -6.297925],
    "fv": [28.54727, 5.549226, -23.343014, -34.820343, 20.626652],
    "nfv": [33.36521, 11.088931, -31.254386, -49.854695, 36.257387],
    "pc": [-33.41559, -6.498834, 113.611496, -20.447196, -21.333746],
}


def syllables(onsets=("ptk", "mnl"), nuclei=("ao", "ie"), count=400):
    """Each kind of onset takes its own kind of vowel."""
    rng = np.random.default_rng(0)

    def syllable(kind):
        return f"{rng.choice([*onsets[kind]])} {rng.choice([*nuclei[kind]])}"

    return "\n".join(" ".join(map(syllable, rng.integers(2, size=4))) for _ in range(count))


def purity(classes, truth):
    groups = [[truth(p) for p in classes if classes[p] == name] for name in {*classes.values()}]
    return sum(max(Counter(group).values()) for group in groups) / len(classes)


@given(st.lists(st.text("abc", min_size=1), min_size=1))
def test_bigrams_against_a_loop(lines):
    transcript = Transcript.of(lines)
    names = [*transcript.inventory, "#"]
    pairs = Counter(f"#{line}#"[k : k + 2] for line in lines for k in range(len(line) + 1))
    assert count_bigrams(transcript).tolist() == [[pairs[a + b] for b in names] for a in names]


def test_planted_classes_are_found():
    found = pywordseg.classes(text=syllables())
    members = {name[0] + "".join(phones) for name, phones in found.members().items()}
    assert members == {"Ckpt", "Clmn", "Vao", "Vei"}
    assert np.allclose(found.automaton.sum(1), 1)
    for count in range(3, 12):
        assert (
            len({*pywordseg.classes(text=syllables(), classes=count).classes.values()}) == count - 1
        )
    with pytest.raises(InputError, match="too few"):
        pywordseg.classes(text=syllables(), classes=12)


@given(st.lists(st.text("abcde", min_size=1), min_size=1).filter(lambda t: len({*"".join(t)}) > 3))
def test_any_small_text_has_classes(lines):
    json.dumps(pywordseg.classes(text="\n".join(lines), format="chars").to_json(), allow_nan=False)


def test_the_papers_table(cli, shared):
    path = shared / "transcripts/muzinich-table1-counts.tsv"
    residuals = json.loads(cli("classes", path, "--json", "--out", "o").stdout)["residuals"]
    for name, row in TABLE_1.items():
        assert [residuals[name][other] for other in TABLE_1] == pytest.approx(row, abs=1e-4)


def test_russian(shared):
    def truth(phone):
        soft = "\u02b2" in phone or phone in ("j", "t\u0255", "\u0255\u02d0")
        return soft, phone in "i\u026ae\u025b", phone in "a\u0259ou\u0268"

    found = pywordseg.classes(shared / "transcripts/ru-taiga-40k.txt")
    assert found.variance[:4].sum() == pytest.approx(0.8, abs=0.02)
    assert purity(found.classes, truth) >= 0.93
    kinds = [
        found.classes["t"],
        "edge",
        found.classes["i"],
        found.classes["a"],
        found.classes["t\u02b2"],
    ]
    order = [found.names.index(name) for name in kinds]
    residuals = found.residuals[np.ix_(order, order)]
    assert np.corrcoef(residuals.ravel(), np.ravel(list(TABLE_1.values())))[0, 1] >= 0.99


@pytest.mark.parametrize("split", ["alternation", "ward"])
def test_rare_phones_do_not_shape_the_classes(shared, split):
    stressed = pywordseg.classes(shared / "corpora/ljspeech/gold.phn", split=split).classes
    assert [p for p, name in stressed.items() if p[-1].isdigit() != (name[0] == "V")] == []
    arctic = pywordseg.classes(shared / "corpora/arctic-slt/gold.phn", split=split)
    assert min(map(len, arctic.members().values())) >= 3


def test_a_rare_phone_joins_the_class_that_it_behaves_like():
    found = pywordseg.classes(text=syllables() + "\nq a m i q o t a")
    assert {"".join(phones) for phones in found.members().values()} == {"kpqt", "lmn", "ao", "ei"}


@pytest.mark.parametrize(
    ("path", "is_vowel"),
    [
        ("transcripts/en-br.txt", lambda phone: phone in "&679AEIOQUaeiou#%()*3RLM~"),
        ("transcripts/es-ornat.txt", lambda phone: phone[0] in "aeiou\u025b"),
        ("corpora/arctic-slt/gold.phn", lambda phone: phone[0] in "aeiou"),
    ],
)
def test_vowels_are_named_as_such(shared, path, is_vowel):
    classes = pywordseg.classes(shared / path).classes
    assert np.mean([is_vowel(p) == (name[0] == "V") for p, name in classes.items()]) >= 0.95


def test_the_folder_holds_figures_tables_and_a_model(cli, tmp_path):
    text = syllables(onsets=(["<b>", "=x", "k"], "mnl"))
    (tmp_path / "t.txt").write_text(text, "utf-8")
    assert "<b>" in cli("classes", "t.txt", "--out", "o", "--format", "phones").stdout
    page = (tmp_path / "o/classes.html").read_text("utf-8")
    assert page.count("<svg") == 6
    assert "<b>" not in page
    assert "'=x" in dict(csv.reader((tmp_path / "o/classes.csv").read_text("utf-8").splitlines()))
    applied = pywordseg.segment(tmp_path / "t.txt", model=tmp_path / "o")
    learned = pywordseg.segment(tmp_path / "t.txt", "class-automaton", format="phones")
    assert applied.utterances == learned.utterances
    (tmp_path / "o/classes.csv").write_text("my notes", "utf-8")
    with pytest.raises(OutputError):
        pywordseg.classes(text=syllables(), out=tmp_path / "o")
