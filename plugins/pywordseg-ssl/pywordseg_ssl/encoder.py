"""The lower layers of a transformers speech model."""

import hashlib
import math
import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from pywordseg import Context, InputError, OptionError, encode_in_windows

RATE, WHISPER_HOP = 16_000, 320
# A chunk is encoded with this many seconds on each side, whose frames are dropped.
CONTEXT = 1.0
TRAINING_ONLY = "masked_spec_embed"

_loading = threading.Lock()


def _device(wanted: str) -> torch.device:
    if wanted != "auto":
        return torch.device(wanted)
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _standardises(name: str, config: transformers.PretrainedConfig) -> bool:
    """Whether the model was trained on audio of zero mean and unit variance."""
    try:
        return bool(transformers.Wav2Vec2FeatureExtractor.from_pretrained(name).do_normalize)
    except OSError:
        # Without a preprocessor's file, layer norms in the convolutions show it. data2vec has them.
        return getattr(config, "feat_extract_norm", "layer") == "layer"


class Encoder:
    def __init__(self, name: str, layer: int | None, device: str) -> None:
        verbosity = transformers.logging.get_verbosity()
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            self.is_windowed = config.model_type == "whisper"
            if not (self.is_windowed or hasattr(config, "conv_stride")):
                raise OptionError(f"{name} is no wav2vec 2.0, HuBERT, WavLM or Whisper model.")
            depth = config.num_hidden_layers
            usual = depth if self.is_windowed else round(2 * depth / 3)
            self.layer = usual if layer is None else layer
            if self.layer > depth:
                raise OptionError(f"{name} has no layer {layer}. Choose from 0 to {depth}.")
            # Its report would call a recogniser's unused head a problem. Ours follows below.
            transformers.logging.set_verbosity_error()
            model, loaded = transformers.AutoModel.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"The model {name} cannot be loaded: {reason}") from None
        finally:
            transformers.logging.set_verbosity(verbosity)
        if missing := set(loaded["missing_keys"]) - {TRAINING_ONLY}:
            raise InputError(f"The model {name} lacks weights, such as {min(missing)}.")
        if self.is_windowed:
            self.standardise, self.hop, self.bands = False, WHISPER_HOP, config.num_mel_bins
            model = stack = model.encoder
            is_normed_last = self.layer < depth
        else:
            self.standardise, self.hop = _standardises(name, config), math.prod(config.conv_stride)
            self.reach = 1 + sum(
                (size - 1) * math.prod(config.conv_stride[:k])
                for k, size in enumerate(config.conv_kernel)
            )
            model.adapter, stack = None, model.encoder
            is_normed_last = getattr(config, "do_stable_layer_norm", False)
        self.step = self.hop / RATE
        del stack.layers[self.layer :]
        if is_normed_last:
            stack.layer_norm = torch.nn.Identity()  # It belongs after the last layer.
        digest = hashlib.sha256(repr((self.layer, self.standardise, self.hop)).encode())
        for key, weights in model.state_dict().items():
            if key != TRAINING_ONLY:
                digest.update(weights.contiguous().numpy())
        self.fingerprint = digest.hexdigest()
        self.device = _device(device)
        self.model = model.eval().to(self.device)

    def encode(
        self, sounds: Sequence[NDArray[np.float32]], chunk: float, context: Context
    ) -> list[NDArray[np.float32]]:
        """Frame k is centred on the k-th step of the audio."""
        # pywordseg shares recordings out among threads, and more here would change the rounding.
        torch.set_num_threads(1)
        context.stop_if_asked()
        if self.is_windowed:
            return encode_in_windows(sounds, self._states, context, self.bands)
        return [self._in_chunks(samples, chunk) for samples in sounds]

    def _states(self, given: NDArray[np.float32]) -> NDArray[np.float32]:
        with torch.inference_mode():
            states = self.model(torch.from_numpy(given)[None].to(self.device)).last_hidden_state
        return np.asarray(states[0].cpu().numpy())

    def _in_chunks(self, samples: NDArray[np.float32], chunk: float) -> NDArray[np.float32]:
        if self.standardise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        count = max(1, round(len(samples) / self.hop))
        padded = np.pad(samples, ((self.reach - self.hop) // 2, self.reach))
        size, margin = (max(1, round(seconds / self.step)) for seconds in (chunk, CONTEXT))
        pieces = []
        for first in range(0, count, size):
            begin, end = max(first - margin, 0), min(first + size + margin, count)
            states = self._states(padded[begin * self.hop : (end - 1) * self.hop + self.reach])
            pieces.append(states[first - begin :][:size])
        return np.concatenate(pieces)


_cached = lru_cache(2)(Encoder)


def load(name: str, layer: int | None, device: str) -> Encoder:
    with _loading:
        return _cached(name, layer, device)
