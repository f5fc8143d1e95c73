"""QR. Tests that run on a GPU keep to a few kernels."""

import numpy as np
import pytest
import shoal
from checks import adjoint, assert_close, normal, of_rank, parts, widen
from numpy.testing import assert_array_equal

MODES = ["reduced", "complete", "r", "raw"]


def assert_is_qr(a, q, r):
    epsilons = 32 + 2 * max(a.shape[-2:])
    assert_array_equal(r, np.triu(r))
    assert_close((widen(q) @ r).astype(a.dtype), widen(a), epsilons)
    gram = adjoint(widen(q)) @ q
    assert np.all(abs(gram - np.eye(q.shape[-1])) <= epsilons * np.finfo(a.dtype).eps)


@pytest.mark.parametrize("mode", MODES)
def test_gives_numpys_results_in_the_same_kind_of_array(backend, mode):
    a = normal((2, 5, 6, 3), "complex64")
    given = backend.put(a)
    result, expected = shoal.qr(given, mode), np.linalg.qr(a, mode)
    assert isinstance(result, shoal.QRResult) == (mode in MODES[:2])
    for ours, theirs in zip(parts(result), parts(expected), strict=True):
        assert (type(ours), ours.device) == (type(given), given.device)
        assert backend.get(ours).dtype == theirs.dtype
        assert_close(backend.get(ours), theirs, 100)
    assert_array_equal(backend.get(given), a)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 7), (9, 9), (40, 5), (150, 140)])
def test_any_shape_and_rank(shape, dtype):
    a = normal((4, *shape), dtype)
    a[1], a[2] = 0, of_rank(shape, 1, dtype)
    for mode in ("reduced", "complete"):
        assert_is_qr(a, *shoal.qr(a, mode))
    a = a[::3]  # whose factors are unique
    for mode in ("r", "raw"):
        for ours, theirs in zip(
            parts(shoal.qr(a, mode)), parts(np.linalg.qr(a, mode)), strict=True
        ):
            assert_close(ours, theirs, 100 * max(shape))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(0, 3, 2), (2, 0, 3), (2, 3, 0), (0, 0)])
def test_empty_input_is_as_in_numpy(shape, mode):
    a = np.ones(shape)
    for ours, theirs in zip(parts(shoal.qr(a, mode)), parts(np.linalg.qr(a, mode)), strict=True):
        assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", MODES)
def test_out_and_status_are_filled(mutable_backend, mode):
    put, get = mutable_backend.put, mutable_backend.get
    a = normal((2, 5, 6, 3), "complex64")
    expected = [get(x).copy() for x in parts(shoal.qr(put(a), mode))]
    a[1, 2, 5, 0] = np.nan
    out, status = [put(np.zeros_like(x)) for x in expected], put(np.full((2, 5), -1, "int32"))
    result = shoal.qr(put(a), mode, out=out[0] if mode == "r" else out, status=status)
    assert_array_equal(get(status), 4 * np.isnan(a).any((-1, -2)))
    for returned, filled, values in zip(parts(result), out, expected, strict=True):
        assert returned is filled
        values[1, 2] = np.nan
        assert_array_equal(get(filled), values)


def test_a_batch_of_many_dimensions_that_do_not_merge():
    a = normal((2, 3, 2, 3, 2, 4, 3)).transpose(4, 3, 2, 1, 0, 5, 6)
    assert_is_qr(a, *shoal.qr(a))


def test_bad_arguments():
    a = np.ones((3, 2))
    with pytest.raises(shoal.LinAlgError, match="at least two dimensions"):
        shoal.qr([1, 2])
    with pytest.raises(ValueError, match="mode is 'economic', expected 'reduced'"):
        shoal.qr(a, "economic")
    with pytest.raises(TypeError, match=r"expected a tuple \(h, tau\)"):
        shoal.qr(a, "raw", out=a)
    with pytest.raises(ValueError, match=r"out\[0\] has shape \(3, 3\), expected \(3, 2\)"):
        shoal.qr(a, out=(np.ones((3, 3)), np.ones((3, 2))))
    with pytest.raises(ValueError, match=r"out\[0\] overlaps a"):
        shoal.qr(a, "raw", out=(a.T, np.ones(2)))
    with pytest.raises(ValueError, match="out overlaps a"):
        shoal.qr(a, "r", out=a[:2])
