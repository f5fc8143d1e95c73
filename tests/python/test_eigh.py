import numpy as np
import pytest
import shoal
from checks import adjoint, assert_is_svd, norm, normal, positive_definite
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal


def hermitian(shape, dtype="float64"):
    a = normal(shape, dtype)
    return a + adjoint(a)


def assert_is_eigh(a, w, v):
    limits, n = np.finfo(w.dtype), a.shape[-1]
    bound = (32 + 2 * n) * float(limits.eps)
    assert np.all(w[..., :-1] <= w[..., 1:])
    a, v = a.astype(np.clongdouble), v.astype(np.clongdouble)
    residual = norm(v * w[..., None, :] @ adjoint(v) - a)
    assert np.all(residual <= bound * norm(a) + n * np.longdouble(limits.smallest_subnormal))
    assert np.all(abs(adjoint(v) @ v - np.eye(n)) <= bound)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 5, 6, 6)])
@pytest.mark.parametrize("triangle", ["L", "u"])
def test_reads_one_triangle_and_gives_numpys_shapes(backend, dtype, shape, triangle):
    a = hermitian(shape, dtype)
    unread = np.triu(np.ones(shape[-2:], bool), 1)
    given_array = backend.put(np.where(unread if triangle == "L" else unread.T, np.nan, a))
    result, expected = shoal.eigh(given_array, triangle), np.linalg.eigh(a)
    assert result._fields == expected._fields
    for ours, theirs in zip(result, expected, strict=True):
        assert type(ours) is type(given_array)
        assert (backend.get(ours).shape, backend.get(ours).dtype) == (theirs.shape, theirs.dtype)
    assert_is_eigh(a, *map(backend.get, result))
    assert_allclose(backend.get(shoal.eigvalsh(given_array, triangle)), expected[0], atol=2e-5)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty(backend, shape):
    a = np.zeros(shape, "float32")
    for ours, theirs in zip(shoal.eigh(backend.put(a)), np.linalg.eigh(a), strict=True):
        assert_array_equal(backend.get(ours), theirs, strict=True)


@pytest.mark.parametrize("n", [1, 3, 9])
def test_a_multiple_of_the_identity_keeps_the_axes(backend, n):
    w, v = shoal.eigh(backend.put(np.array([0, 2, -2.0])[:, None, None] * np.eye(n)))
    assert_array_equal(backend.get(w), [[0] * n, [2] * n, [-2] * n])
    assert_array_equal(backend.get(v), [np.eye(n)] * 3)


def test_a_small_covariance_in_mixed_units_keeps_its_least_variance(backend):
    units = np.array([1e-4, 1e4, 1])
    a = (positive_definite((50, 3, 3)) * units * units[:, None]).astype("float32")
    least = 1 / np.linalg.eigvalsh(np.linalg.inv(a.astype(float)))[:, -1]
    assert_allclose(backend.get(shoal.eigvalsh(backend.put(a)))[:, 0], least, rtol=1e-5)


def test_out_and_status_are_filled_in_place(mutable_backend):
    put, get = mutable_backend.put, mutable_backend.get
    a = hermitian((4, 3, 3), "float32")
    a[2, 1, 0] = np.inf
    table, status = put(np.zeros((4, 5, 3), "float32")), put(np.full(4, -1, "int32"))
    out = table[:, 0], table[:, 1:4]
    result = shoal.eigh(put(a), out=out, status=status)
    assert all(x is y for x, y in zip(result, out, strict=True))
    assert get(status).tolist() == [0, 0, shoal.Status.INVALID_ENTRIES, 0]
    assert_is_eigh(*(np.delete(x, 2, axis=0) for x in (a, *map(get, out))))
    shoal.eigvalsh(put(a), out=table[:, 4])
    assert_array_equal(get(table)[:, 4], get(table)[:, 0])
    assert np.isnan(get(table)[2]).all()


@pytest.mark.parametrize(("count", "n"), [(1, 150), (40, 100)])
def test_large(backend, count, n):
    a = hermitian((count, n, n), "complex64")
    w, v = map(backend.get, shoal.eigh(backend.put(np.triu(a)), "U"))
    assert_is_eigh(a[-1], w[-1], v[-1])


@pytest.mark.parametrize("shape", [(7, 3, 3), (2, 40, 40)])
def test_an_svd_from_the_lower_triangle(backend, shape):
    a = hermitian(shape, "complex128")
    lower = backend.put(np.tril(a))
    u, s, vh = map(backend.get, shoal.svd(lower, hermitian=True))
    assert_is_svd(a, u, s, vh)
    assert_allclose(vh, backend.get(shoal.svd(backend.put(a)).Vh), atol=1e-10)
    assert_allclose(backend.get(shoal.svd(lower, compute_uv=False, hermitian=True)), s, atol=1e-12)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    hnp.arrays(
        "float32",
        st.integers(1, 7).map(lambda n: (n, n)),
        elements=st.floats(-(2.0**120), 2.0**120, width=32),
    )
)
def test_any_finite_matrix(a):
    assert_is_eigh(np.tril(a) + np.tril(a, -1).T, *shoal.eigh(a))


def test_bad_arguments():
    for function in shoal.eigh, shoal.eigvalsh, lambda a: shoal.svd(a, hermitian=True):
        with pytest.raises(shoal.LinAlgError, match=r"\(2, 3\), expected square"):
            function(np.ones((2, 3)))
    with pytest.raises(ValueError, match="UPLO is 'lower'"):
        shoal.eigh(np.eye(2), "lower")
    a = np.eye(2)
    with pytest.raises(ValueError, match=r"out\[1\]"):
        shoal.eigh(a, out=(np.empty(2), a))
