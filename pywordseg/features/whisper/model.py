"""Finds Whisper's encoder, and runs it on ONNX Runtime."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...data import Floats
from ...errors import InputError, OptionError
from ...storage.checksums import file_hash

OUTPUT = "last_hidden_state"
GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
MISSING_EXTRA = (
    "The whisper features need the pretrained extra. In pywordseg's folder, run: "
    "pip install '.[pretrained]'"
)

_loading = threading.Lock()


def _download(name: str, revision: str, file: str) -> Path:
    """Only the model's name is sent. A pinned revision that is in the cache needs no network."""
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise OptionError(MISSING_EXTRA) from None
    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        raise InputError(
            f"The model {name} cannot be fetched ({type(error).__name__}). Check the name and the "
            f"network, and try again. To work offline, save {file} from that model's page on the "
            "Hugging Face hub into a folder, and give it with --set features.model=FOLDER."
        ) from None


def _locate(model: str, revision: str, file: str) -> Path:
    given = Path(model)
    if not (given.exists() or given.is_absolute() or model.startswith(".")):
        return _download(model, revision, file)
    for path in (given, given / file, given / Path(file).name):
        if path.is_file():
            return path
    raise InputError(
        f"there is no {Path(file).name} here. Save the encoder under that name.", given
    )


class Encoder:
    def __init__(self, model: str, revision: str, file: str) -> None:
        try:
            import onnx
            import onnxruntime
        except ImportError:
            raise OptionError(MISSING_EXTRA) from None
        onnxruntime.disable_telemetry_events()
        path = _locate(model, revision, file)
        options = onnxruntime.SessionOptions()
        # pywordseg shares the windows out among threads, and more here would change the rounding.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It takes half as much memory again, and is no faster.
        providers = [
            name for name in onnxruntime.get_available_providers() if name in GPU_PROVIDERS
        ]
        try:
            model = onnx.load(path, format="protobuf")
            # The attention maps would take most of the memory.
            for output in [each for each in model.graph.output if each.name != OUTPUT]:
                model.graph.output.remove(output)
            self.session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, [*providers, "CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(
                f"this is no ONNX model ({type(error).__name__}). Save it again.", path
            ) from None
        if [each.name for each in self.session.get_inputs()] != ["input_features"]:
            raise InputError("this is not the encoder of a Whisper model.", path)
        self.sha256 = file_hash(path)

    def __call__(self, window: Floats) -> Floats:
        given = {"input_features": window[None]}
        return np.asarray(self.session.run([OUTPUT], given)[0][0])


_cached = lru_cache(2)(Encoder)
unload = _cached.cache_clear


def load(model: str, revision: str, file: str) -> Encoder:
    with _loading:
        return _cached(model, revision, file)
