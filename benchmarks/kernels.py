"""Times the C++ kernels beside the FMA ceiling, BLAS and other DTW libraries, on one core.

    python benchmarks/kernels.py build/bench/kernel_benchmarks [CORPUS]

torchdtw brings torch along, so set TORCHDTW_PYTHON to an interpreter that has it.
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim
from threadpoolctl import threadpool_limits

import pywordseg
from pywordseg.api.pipeline import DEMO
from pywordseg.dtw.search import coarse_dims

DIMS = 24
FRAMES = 300
TORCHDTW = f"""
import timeit, torch, torchdtw
torch.set_num_threads(1)
a, b = torch.randn(2, {FRAMES}, {DIMS})
best = min(timeit.repeat(lambda: torchdtw.dtw(a @ b.T), number=100, repeat=7)) / 100
print({FRAMES} ** 2 / best)
"""


def seconds(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, number=number, repeat=5)) / number


def kernel_rates(program: str, corpus: Path) -> dict[str, float]:
    _, frames = pywordseg.listen(corpus, "mfcc-5ms")
    with tempfile.TemporaryDirectory() as folder:
        frames.values.tofile(f"{folder}/frames")
        frames.offsets.tofile(f"{folder}/offsets")
        files = [f"{folder}/frames", f"{folder}/offsets", str(coarse_dims(frames.values))]
        flags = ["--benchmark_format=json", "--benchmark_repetitions=5"]
        results = json.loads(subprocess.check_output([program, *files, *flags]))["benchmarks"]
    medians = [result for result in results if result.get("aggregate_name") == "median"]
    return {result["run_name"]: result["items_per_second"] for result in medians}


def peer_rates() -> dict[str, float]:
    random = np.random.default_rng(0)
    square = random.random((2048, 2048), np.float32)
    other = square.copy()
    a, b = random.random((2, FRAMES, DIMS))
    with threadpool_limits(1):
        rates = {
            "sgemm": 2048**3 / DIMS / seconds(lambda: square @ other, 1),
            "dtaidistance": FRAMES**2 / seconds(lambda: dtw_ndim.distance(a, b, use_c=True), 20),
        }
    if python := os.environ.get("TORCHDTW_PYTHON"):
        rates["torchdtw"] = float(subprocess.check_output([python, "-c", TORCHDTW]))
    return rates


def main() -> None:
    rates = kernel_rates(sys.argv[1], Path(sys.argv[2]) if sys.argv[2:] else DEMO) | peer_rates()
    ceiling = max(rates["ceiling"], rates["sgemm"])
    peer = max(rates.keys() & {"dtaidistance", "torchdtw"}, key=rates.__getitem__)
    print(f"{pywordseg.build_info()['simd']:20}{'M cells/s':>10}{'/ ceiling':>11}  / {peer}")
    for name, rate in rates.items():
        print(f"{name:20}{rate / 1e6:10.0f}{rate / ceiling:11.2f}{rate / rates[peer]:12.1f}")


if __name__ == "__main__":
    main()
