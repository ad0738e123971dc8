import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from pywordseg_ssl import SelfSupervised
from pywordseg_ssl.encoder import Encoder

from pywordseg import Clip, InputError, OptionError, Recording
from pywordseg.testing import check_plugin

MODEL = "facebook/wav2vec2-base-960h"
SOUND = np.random.default_rng(0).normal(0, 0.1, 16_000 * 5).astype(np.float32)
CLIP = Clip(SOUND, Recording("noise"), 0.0)


def tiny(folder, family, large=False):
    """A model of this family with random weights."""
    norms = {"do_stable_layer_norm": large, "feat_extract_norm": "layer" if large else "group"}
    config = transformers.AutoConfig.for_model(
        family,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        conv_dim=[16] * 7,
        num_conv_pos_embeddings=16,
        **({} if family == "data2vec-audio" else norms),
    )
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("family", ["wav2vec2", "hubert", "wavlm"])
def test_a_layer_is_what_transformers_gives(tmp_path, family, large):
    model = tiny(tmp_path, family, large)
    sound = (SOUND - SOUND.mean()) / SOUND.std() if large else SOUND
    with torch.no_grad():
        states = model(torch.from_numpy(np.pad(sound, 40))[None], output_hidden_states=True)
    for layer in (1, 2):
        values = SelfSupervised(model=str(tmp_path), layer=layer, cache="off").extract(CLIP)
        np.testing.assert_allclose(values, states.hidden_states[layer][0], atol=0.01)


@pytest.mark.parametrize(
    ("family", "normalise"), [("wav2vec2", True), ("hubert", False), ("data2vec-audio", None)]
)
def test_the_audio_is_standardised_as_the_model_asks(tmp_path, family, normalise):
    tiny(tmp_path, family, large=normalise is False)
    if normalise is not None:
        transformers.Wav2Vec2FeatureExtractor(do_normalize=normalise).save_pretrained(tmp_path)
    assert Encoder(str(tmp_path), 1, "cpu").standardise is (normalise is not False)
    assert SelfSupervised(model=str(tmp_path), cache="off").extract(CLIP).shape == (250, 32)


def test_chunks_keep_their_place_in_time(tmp_path):
    tiny(tmp_path, "hubert", large=True)
    whole, chunked = (
        SelfSupervised(model=str(tmp_path), layer=0, chunk=chunk, cache="off").extract(CLIP)
        for chunk in (20, 1.3)
    )
    np.testing.assert_allclose(chunked, whole, atol=0.01)


def test_whisper_is_what_transformers_gives():
    name = "openai/whisper-tiny"
    sound = (0.06 * (SOUND - SOUND.mean()) / SOUND.std()).astype(np.float32)
    given = transformers.WhisperFeatureExtractor()(sound, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        wanted = transformers.AutoModel.from_pretrained(name).encoder(given.input_features)[0][0]
    values = SelfSupervised(model=name, cache="off").extract(CLIP)
    assert values[:, -1].tolist() == list(range(250))
    assert np.corrcoef(values[:, :-1].ravel(), wanted[:250].ravel())[0, 1] > 0.99


def test_the_cache_is_private_and_follows_the_weights(tmp_path, monkeypatch):
    for name in "ab":
        tiny(tmp_path / name, "wav2vec2")
    a, b = (SelfSupervised(model=str(tmp_path / n), cache=str(tmp_path / "cache")) for n in "ab")
    first = a.extract(CLIP)
    assert not np.allclose(first, b.extract(CLIP))
    monkeypatch.delattr(Encoder, "encode")
    assert np.array_equal(first, a.extract(CLIP))
    assert {file.stat().st_mode & 0o77 for file in (tmp_path / "cache").iterdir()} == {0}


def test_bad_choices_are_explained(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        SelfSupervised(model=str(tmp_path), cache="off").extract(CLIP)
    tiny(tmp_path, "wavlm")
    with pytest.raises(OptionError, match="0 to 3"):
        SelfSupervised(model=str(tmp_path), layer=4, cache="off").extract(CLIP)


def test_it_keeps_its_contract():
    check_plugin("ssl", {"model": MODEL, "layer": 2, "cache": "off"})


def test_a_real_model_finds_the_demos_words(tmp_path):
    options = [f"--set=features.{each}" for each in (f"model={MODEL}", "layer=4", "cache=off")]
    line = [
        Path(sys.executable).with_name("pywordseg"),
        "run",
        "--features=ssl",
        *options,
        "--json",
    ]
    scores = json.loads(subprocess.check_output([*line, "--out", tmp_path]))["scores"]
    assert scores["zerospeech"]["ned"] < 0.25
    assert scores["zerospeech"]["coverage"] > 0.75
