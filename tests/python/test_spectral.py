"""pinv, matrix_rank and cond. Tests that run on a GPU keep to a few kernels."""

import numpy as np
import pytest
import shoal
from checks import assert_close, normal, of_rank, widen
from numpy.testing import assert_allclose, assert_array_equal

EPS = np.finfo(float).eps
ORDERS = [None, 2, -2, 1, -1, np.inf, -np.inf, "fro", "nuc"]


def test_results_are_of_the_same_kind_of_array(backend):
    a = np.stack([of_rank((5, 4, 3), rank, "complex64") for rank in range(4)])
    given = backend.put(a)
    inverse, rank = shoal.pinv(given), shoal.matrix_rank(given)
    for result, dtype in ((inverse, "complex64"), (rank, "int32")):
        assert (type(result), result.device) == (type(given), given.device)
        assert backend.get(result).dtype == dtype
    assert_close(backend.get(inverse), np.linalg.pinv(widen(a), 1e-10), 1000)
    assert backend.get(rank).tolist() == [[rank] * 5 for rank in range(4)]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 7), (65, 7), (70, 200)])
def test_any_shape_and_rank(shape, dtype):
    a, low = normal((3, *shape), dtype), min(*shape, 2)
    a[1], a[2] = 0, of_rank(shape, low, dtype)
    epsilons = 10 * (32 + 2 * max(shape))
    assert_close(shoal.pinv(a), np.linalg.pinv(widen(a), 1e-10), epsilons)
    assert shoal.matrix_rank(a).tolist() == [min(shape), 0, low]
    expected = [np.linalg.cond(widen(a[0])), np.inf]
    assert_allclose(shoal.cond(a[:2]), expected, rtol=epsilons * np.finfo(dtype).eps)


def test_one_numpy_matrix_gives_scalars():
    a = np.eye(2, dtype="complex64")
    assert type(shoal.matrix_rank(a, hermitian=True)) is np.int32
    assert all(type(shoal.cond(a, p)) is np.float32 for p in ORDERS)


@pytest.mark.parametrize("shape", [(0, 3, 2), (2, 0, 3), (2, 3, 0), (0, 0)])
def test_empty_input(shape):
    a = np.ones(shape)
    assert shoal.pinv(a).shape == a.swapaxes(-1, -2).shape
    assert_array_equal(shoal.matrix_rank(a), np.zeros(shape[:-2], "int32"), strict=True)
    assert all(shoal.cond(np.ones((0, 2, 2)), p).shape == (0,) for p in ORDERS)


@pytest.mark.parametrize(("value", "by_pinv", "by_rank"), [(11, 1, 1), (13, 2, 1), (41, 2, 2)])
def test_the_default_cut_offs(value, by_pinv, by_rank):
    a = np.eye(40, 2) * [1, value * EPS]  # they are 8 + 2 * 2 and 40
    assert np.count_nonzero(shoal.pinv(a)) == by_pinv
    assert np.count_nonzero(shoal.pinv(a, rtol=None)) == shoal.matrix_rank(a) == by_rank
    assert shoal.matrix_rank(a[:2]) == by_pinv


def test_a_value_at_the_cut_off_counts_as_zero():
    a = np.diag([8.0, 2, 1])
    assert [shoal.matrix_rank(a, tol) for tol in (0, 1, np.array(2), np.inf)] == [3, 2, 1, 0]
    assert [shoal.matrix_rank(a, rtol=rtol) for rtol in (0, 0.125, np.float32(0.5))] == [3, 2, 1]
    assert_allclose(shoal.pinv(a, 0.125), np.diag([0.125, 0.5, 0]))
    assert_allclose(shoal.pinv(a, rtol=0.25), np.diag([0.125, 0, 0]))


def test_each_matrix_may_have_its_own_cut_off(backend):
    a = (np.eye(4, 3) * [8, 2, 1] * np.array([1, 4])[:, None, None]).astype("complex64")
    tol = np.array([[0.5], [3], [20]])  # which also widens the batch
    given, get = backend.put(a), backend.get
    assert get(shoal.matrix_rank(given, backend.put(tol))).tolist() == [[3, 3], [1, 3], [0, 1]]
    rtol = backend.put(np.array([0.2, 0.5], "float32"))
    assert get(shoal.matrix_rank(given, rtol=rtol)).tolist() == [2, 1]
    assert_close(get(shoal.pinv(given, rtol)), np.linalg.pinv(a, [0.2, 0.5]), 10)


def test_numpy_cut_offs_go_with_another_library():
    torch = pytest.importorskip("torch")
    assert shoal.matrix_rank(torch.eye(2), [0, 2]).equal(torch.tensor([2, 0]))
    assert shoal.matrix_rank(np.eye(2), torch.tensor([0, 2])).equal(torch.tensor([2, 0]))


def test_the_rank_of_a_vector(backend):
    for vector, rank in (([0, 1e-300], 1), ([0, 0], 0), ([0, np.nan], -1)):
        assert shoal.matrix_rank(backend.put(np.array(vector, float)), tol=1) == rank
    assert [shoal.matrix_rank(x) for x in (0, 5, [], [0, 3])] == [0, 1, 0, 1]


@pytest.mark.parametrize("p", ORDERS)
def test_cond_is_numpys(backend, p):
    a = normal((2, 5, 3, 3), "complex64")
    a[0, 0], a[0, 1], a[0, 2, 1, 1] = 0, np.diag([1, 2, 0]), np.nan
    given = backend.put(a)
    result = shoal.cond(given, p)
    assert (type(result), result.device) == (type(given), given.device)
    expected = np.empty((2, 5), "float32")
    expected.flat[:3] = np.inf, 0 if p == -2 else np.inf, np.nan
    expected.flat[3:] = np.linalg.cond(widen(a).reshape(10, 3, 3)[3:], p)
    assert_allclose(backend.get(result), expected, rtol=1e-4, strict=True)


@pytest.mark.parametrize("p", ORDERS)
def test_cond_overflows_only_if_the_result_does(p):
    a = np.array([[3, 1], [-2, 3]], "float32")
    for scale in (2.0**126, 2.0**-145):
        assert_allclose(shoal.cond(a * np.float32(scale), p), np.linalg.cond(a, p), rtol=1e-5)


@pytest.mark.parametrize("p", [1, -1, np.inf, -np.inf, "fro"])
def test_cond_by_the_inverse_resolves_bad_scaling(p):
    graded = np.diag([1, 1e-25])
    assert_allclose(shoal.cond(graded.astype("float32"), p), np.linalg.cond(graded, p), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [("pinv", {}), ("matrix_rank", {}), ("cond", {}), ("cond", {"p": 1}), ("cond", {"p": -2})],
)
def test_out_and_status_are_filled(mutable_backend, name, options):
    put, get, function = mutable_backend.put, mutable_backend.get, getattr(shoal, name)
    a = normal((2, 5, 3, 3), "complex64")
    a[0, 0] = 0
    expected = get(function(put(a), **options)).copy()
    a[1, 2, 0, 1], a[1, 3, 2, 2] = np.nan, np.inf
    expected[1, 2:4] = -1 if name == "matrix_rank" else np.nan
    out, status = put(np.zeros_like(expected)), put(np.full((2, 5), -1, "int32"))
    assert function(put(a), out=out, status=status, **options) is out
    assert_array_equal(get(out), expected)
    assert get(status).tolist() == [[0] * 5, [0, 0, 4, 4, 0]]


A = np.ones((2, 3, 3))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: shoal.pinv([1, 2]), shoal.LinAlgError, "a has shape .* two dimensions"),
        (lambda: shoal.pinv(A, 0.1, rtol=None), ValueError, "`rtol` and `rcond` can't be both"),
        (lambda: shoal.pinv(A, -1), ValueError, "rcond is -1.0, expected a number that is not"),
        (lambda: shoal.pinv(A, [0.1] * 3), ValueError, "rcond has .* a batch that broadcasts"),
        (lambda: shoal.pinv(A, out=A), ValueError, "out overlaps a"),
        (lambda: shoal.matrix_rank(A, 1, rtol=1), ValueError, "`tol` and `rtol` can't be both"),
        (lambda: shoal.matrix_rank(A, np.nan), ValueError, "tol is nan"),
        (lambda: shoal.matrix_rank(A, 1j), TypeError, "tol has type complex128, expected a real"),
        (lambda: shoal.matrix_rank(A, out=np.zeros(2)), TypeError, "float64, expected int32"),
        (lambda: shoal.cond(A, 3), ValueError, "p is 3, expected None"),
        (lambda: shoal.cond(A[:, :2], 1), shoal.LinAlgError, "x has .* expected square matrices"),
        (lambda: shoal.cond(A[:, :0]), shoal.LinAlgError, "x has .* that are not empty"),
        (lambda: shoal.cond(A, 1, out=np.zeros(3)), ValueError, r"out has shape \(3,\)"),
        (lambda: shoal.cond(A, 1, out=A[:, 0, 0]), ValueError, "out overlaps x"),
    ],
)
def test_bad_arguments(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
