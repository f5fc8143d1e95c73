import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from checks import normal
from numpy.testing import assert_allclose

example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples/geometry.py")))


def test_the_same_code_fits_with_any_library(backend):
    errors = example.errors(backend.put, backend.get, backend.module, 200)
    assert errors["rotations"] < 1e-13
    assert errors["normals"] < 1e-13
    assert errors["homographies, in pixels"] < 1e-10


def test_alignment_finds_the_shift_too():
    moving = normal((50, 6, 3))
    fixed = moving[..., [1, 2, 0]] + [1, 2, 3]
    rotation, shift = example.align(moving, fixed)
    assert_allclose(moving @ rotation.swapaxes(-1, -2) + shift[:, None], fixed, atol=1e-13)


def test_a_homography_from_more_than_four_points():
    h = np.array([[1.1, 0.2, 30], [-0.1, 0.9, 5], [1e-4, 2e-4, 1]])
    points = 200 * abs(normal((7, 16, 2)))
    found = example.homography(np, points, example.project(h, points))
    assert_allclose(found / found[:, 2:, 2:], np.broadcast_to(h, found.shape), rtol=1e-9)
