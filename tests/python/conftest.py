"""Runs a test with each array library, on each device that it has."""

import importlib
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")


@dataclass
class Backend:
    name: str
    module: Any
    put: Any  # from a NumPy array
    get: Any  # to a NumPy array


def make_backend(name):
    library, _, device = name.partition("-")
    if library == "numpy":
        return Backend(name, np, np.array, np.asarray)
    xp = pytest.importorskip(library)
    if library == "torch":
        if device == "gpu" and not xp.cuda.is_available():
            pytest.skip("no GPU")
        place = "cuda" if device == "gpu" else "cpu"
        return Backend(
            name, xp, lambda a: xp.tensor(a, device=place), lambda x: x.numpy(force=True)
        )
    if library == "cupy":
        if not xp.cuda.is_available():
            pytest.skip("no GPU")
        return Backend(name, xp, xp.array, xp.asnumpy)
    if device == "gpu" and xp.default_backend() != "gpu":
        pytest.skip("no GPU")
    numpy_like = importlib.import_module("jax.numpy")
    return Backend(name, numpy_like, lambda a: xp.device_put(a, xp.devices(device)[0]), np.asarray)


MUTABLE = ["numpy", "torch-cpu", "torch-gpu", "cupy-gpu"]


@pytest.fixture(params=[*MUTABLE, "jax-cpu", "jax-gpu"])
def backend(request):
    return make_backend(request.param)


@pytest.fixture(params=MUTABLE)
def mutable_backend(request):
    return make_backend(request.param)


@pytest.fixture
def torch_gpu():
    return make_backend("torch-gpu").module


@pytest.fixture
def cupy_gpu():
    return make_backend("cupy-gpu").module
