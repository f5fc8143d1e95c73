"""Threads, forks and the environment."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import shoal
from checks import normal

ROOT = Path(__file__).parents[2]


def run_python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def test_thread_count_does_not_change_the_bits():
    a = normal((3001, 7, 5), "float32")
    try:
        shoal.set_num_threads(1)
        assert shoal.get_num_threads() == 1
        alone = shoal.svd(a)
    finally:
        shoal.set_num_threads(0)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(shoal.svd, [a] * 4):
            assert all(np.array_equal(x, y) for x, y in zip(result, alone, strict=True))


def test_a_forked_child_can_use_threads():
    program = """
import os, signal, numpy, shoal
a = numpy.ones((100000, 4, 4))
shoal.svd(a)
child = os.fork()
signal.alarm(30)
assert numpy.allclose(shoal.svdvals(a)[:, 0], 4)
if child:
    raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert run_python("-c", program).returncode == 0


def test_thread_limit_from_the_environment():
    program = "import shoal; print(shoal.get_num_threads())"
    assert run_python("-c", program, SHOAL_NUM_THREADS="3").stdout == "3\n"


@pytest.mark.parametrize("variable", ["SHOAL_NUM_THREADS", "SHOAL_ISA"])
def test_a_bad_setting_is_named(variable):
    outcome = run_python("-c", "import shoal; shoal.svd([[1]])", **{variable: "many"})
    assert f"ValueError: {variable} is 'many', expected" in outcome.stderr


def test_a_gpu_that_cannot_be_used_says_what_is_missing():
    program = "import shoal; shoal._core.check_device(0)"
    error = run_python("-c", program, SHOAL_NVRTC="no-such-file").stderr
    assert "NVIDIA driver" in error or "pip install cuda-pathfinder nvidia-cuda-nvrtc" in error


def test_the_npy_example(tmp_path):
    a = normal((50, 6, 4), "float32")
    a[1], a[2, 0, 0] = 0, np.nan
    np.save(tmp_path / "batch.npy", a)
    lines = run_python(ROOT / "examples/svd_npy.py", tmp_path / "batch.npy").stdout.splitlines()
    assert lines[0] == "50 matrices of 6 x 4, as float32"
    assert lines[2] == "1 failed"
    assert float(lines[3].split()[3]) < 44
