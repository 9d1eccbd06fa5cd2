"""Running convolutional networks, through ncnn."""

import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__
lazy import ncnn

from polarface.arrays import Floats
from polarface.networks.layers import INPUT, Layer, read_layers, serialise, with_int8_dense

FITTED = Path(__file__).parents[1] / "fitted"

_HAS_BFLOAT16 = __cpu_features__.get("AVX512BF16", False)  # where it is emulated, it is slower
_MOST_PIXELS_KEPT = 2_000_000
_idle_pools: list[tuple[ncnn.UnlockedPoolAllocator, int]] = []  # with the most pixels each has run

if sys.platform == "darwin":
    # There ncnn and faiss each bring a copy of OpenMP, and the second to start would abort the
    # process. ncnn runs on one thread here, so the two cannot compete. scikit-learn does the same.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")


class Network:
    """A network that any number of threads may run, each on its own core.

    If `rounded`, it keeps two or three digits: int8 in dense layers, and bfloat16 between layers
    where the processor has that.
    """

    def __init__(
        self, layers: list[Layer], outputs: Sequence[str] = (), *, rounded: bool = False
    ) -> None:
        self._outputs = outputs or layers[-1].outputs
        self._net = ncnn.Net()
        options = self._net.opt
        options.num_threads = 1
        # ncnn would use float16 on some processors only, and their scores would differ.
        options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = False
        options.use_bf16_storage = rounded and _HAS_BFLOAT16
        structure, weights = serialise(with_int8_dense(layers) if rounded else layers)
        self._net.load_param_mem(structure)
        self._net.load_model_mem(weights)

    def run(self, picture: Floats) -> list[Floats]:
        """Return the outputs for one picture of shape (channels, height, width)."""
        picture = np.ascontiguousarray(picture, np.float32)
        with _buffers(picture[0].size) as buffers, self._net.create_extractor() as extractor:
            extractor.set_blob_allocator(buffers)
            extractor.set_workspace_allocator(buffers)
            # A clone, because ncnn pads each channel and may overwrite its input.
            extractor.input(INPUT, ncnn.Mat(picture).clone())
            return [_extracted(extractor, name) for name in self._outputs]


def loaded_once[Source, Loaded](load: Callable[[Source], Loaded]) -> Callable[[Source], Loaded]:
    """Like `functools.cache`, but threads that ask at the same time wait for one to load it."""
    cached, lock = cache(load), threading.Lock()

    def get(source: Source) -> Loaded:
        with lock:
            return cached(source)

    return get


def run_fitted(name: str, picture: Floats) -> Floats:
    """Return the output of the network `name` in `FITTED` for a grey picture, or channels."""
    return _fitted(name).run(picture.reshape(-1, *picture.shape[-2:]))[0]


def fingerprint(*files: str) -> str:
    """Return a short text that changes when any of these fitted files does."""
    checksum = 0
    for file in files:
        checksum = zlib.crc32((FITTED / file).read_bytes(), checksum)
    return f"{checksum:08x}"


@contextmanager
def _buffers(pixels: int) -> Iterator[ncnn.UnlockedPoolAllocator]:
    """Lend a pool of memory. A network's own would keep the gigabytes of one large search."""
    try:
        pool, largest = _idle_pools.pop()
    except IndexError:
        pool, largest = ncnn.UnlockedPoolAllocator(), 0
    if pixels > largest:
        pool.clear()
    yield pool
    if pixels <= _MOST_PIXELS_KEPT:
        _idle_pools.append((pool, max(pixels, largest)))


def _extracted(extractor: ncnn.Extractor, name: str) -> Floats:
    failed, output = extractor.extract(name)
    if failed:
        raise MemoryError("No memory is left to run a network.")
    return np.array(output)


@loaded_once
def _fitted(name: str) -> Network:
    return Network(read_layers((FITTED / f"{name}.onnx").read_bytes()))
