import numpy as np
import pytest
import shoal
from checks import adjoint, assert_close, normal, of_rank, widen
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 5, 4, 2), (6, 2, 4), (1, 70, 90)])
def test_agrees_with_numpys_svd(backend, dtype, shape):
    a = normal(shape, dtype)
    given_array = backend.put(a)
    result = shoal.polar(given_array)
    assert type(result.U) is type(result.P) is type(given_array)
    u, p = map(backend.get, result)
    assert u.dtype == p.dtype == dtype
    left, s, vh = np.linalg.svd(widen(a), full_matrices=False)
    bound = 32 + 2 * max(shape[-2:])
    assert_close(u, left @ vh, bound * (s[..., 0] / s[..., -1]))
    assert_close(p, adjoint(vh) * s[..., None, :] @ vh, bound)
    assert_array_equal(p, adjoint(p))


@pytest.mark.parametrize("n", [2, 3, 5])
def test_the_nearest_rotation_at_every_rank(backend, n):
    a = np.concatenate([of_rank((40, n, n), rank) for rank in range(n + 1)] + [normal((40, n, n))])
    u, p = map(backend.get, shoal.polar(backend.put(a), proper=True))
    assert_allclose(np.linalg.det(u), 1, rtol=1e-13)
    assert_close(u @ p, a, 32 + 2 * n)
    s = np.linalg.svd(a, compute_uv=False)
    s[:, -1] *= np.sign(np.linalg.det(a))
    assert_allclose((u * a).sum((1, 2)), s.sum(1), rtol=1e-13)
    assert_array_equal(u[0], np.eye(n))  # of zero


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 3), (2, 3, 0), (0, 0)])
def test_empty(backend, shape):
    u, p = map(
        backend.get, shoal.polar(backend.put(np.zeros(shape)), proper=shape[-1] == shape[-2])
    )
    assert u.shape == shape
    assert_array_equal(p, np.zeros((*shape[:-2], shape[-1], shape[-1])), strict=True)


@pytest.mark.parametrize("scale", [2.0**-140, 2.0**120])
def test_any_scale(backend, scale):
    a = of_rank((9, 3, 3), 3, "float32")
    u, p = map(backend.get, shoal.polar(backend.put(a * np.float32(scale))))
    expected = shoal.polar(widen(a))
    assert_close(u, expected.U, 38)
    assert_allclose(widen(p) / scale, expected.P, atol=2.0**-9)


def test_out_and_status_are_filled_in_place(mutable_backend):
    put, get = mutable_backend.put, mutable_backend.get
    a = normal((4, 3, 3), "float32")
    a[1, 0, 2] = np.nan
    table, status = put(np.zeros((4, 3, 6), "float32")), put(np.full(4, -1, "int32"))
    out = table[..., ::2], table[..., 1::2]
    result = shoal.polar(put(a), out=out, status=status)
    assert all(x is y for x, y in zip(result, out, strict=True))
    assert get(status).tolist() == [0, shoal.Status.INVALID_ENTRIES, 0, 0]
    assert np.isnan(get(table)[1]).all()
    assert_close(np.delete(get(out[0]) @ get(out[1]), 1, 0), np.delete(a, 1, 0), 38)


def test_a_rotation_is_real_and_square():
    with pytest.raises(shoal.LinAlgError, match=r"\(2, 3\), expected square"):
        shoal.polar(np.ones((2, 3)), proper=True)
    with pytest.raises(TypeError, match="complex128, expected a real type"):
        shoal.polar(np.ones((2, 2), complex), proper=True)
