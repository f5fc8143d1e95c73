import numpy as np
import pytest
import shoal
from checks import assert_is_svd, normal
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

TYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 5, 4, 2), (6, 2, 4)])
@pytest.mark.parametrize("full", [True, False])
def test_gives_the_same_kind_of_array_with_numpys_shapes(backend, dtype, shape, full):
    a = normal(shape, dtype)
    given_array = backend.put(a)
    result = shoal.svd(given_array, full)
    expected = np.linalg.svd(a, full)
    for ours, theirs in zip(result, expected, strict=True):
        assert type(ours) is type(given_array)
        assert ours.device == given_array.device
        assert (backend.get(ours).shape, backend.get(ours).dtype) == (theirs.shape, theirs.dtype)
    assert_is_svd(a, *map(backend.get, result))
    np.testing.assert_allclose(backend.get(shoal.svdvals(given_array)), expected[1], atol=1e-5)
    np.testing.assert_array_equal(backend.get(given_array), a)


@pytest.mark.parametrize(
    ("given_type", "computed"),
    [("bool", "float64"), ("uint8", "float64"), ("int32", "float64"), ("float16", "float32")],
)
def test_promotes_other_types(backend, given_type, computed):
    s = backend.get(shoal.svdvals(backend.put(np.ones((4, 4), given_type))))
    assert s.dtype == computed
    np.testing.assert_allclose(s, [4, 0, 0, 0], atol=1e-6)


@pytest.mark.parametrize("shape", [(0, 3, 2), (2, 0, 3), (2, 3, 0), (0, 0)])
def test_empty(backend, shape):
    a = np.zeros(shape, "float32")
    for ours, theirs in zip(shoal.svd(backend.put(a)), np.linalg.svd(a), strict=True):
        np.testing.assert_array_equal(backend.get(ours), theirs, strict=True)


def test_out_and_status_are_filled_in_place(mutable_backend):
    put, get = mutable_backend.put, mutable_backend.get
    a = normal((5, 3, 3), "float32")
    a[2, 1, 1] = np.inf
    table = put(np.zeros((5, 7, 3), "float32"))
    out = (table[:, :3], table[:, 3], table[:, 4:])
    status = put(np.full((5, 2), -1, "int32"))
    result = shoal.svd(put(a), out=out, status=status[:, 0])
    assert all(x is y for x, y in zip(result, out, strict=True))
    assert get(status).T.tolist() == [[0, 0, shoal.Status.INVALID_ENTRIES, 0, 0], [-1] * 5]
    assert np.isnan(get(table)[2]).all()
    assert_is_svd(*(np.delete(x, 2, axis=0) for x in (a, *map(get, out))))


def packed_field(a):
    records = np.zeros(a.shape, [("flag", "u1"), ("x", a.dtype)])
    records["x"] = a
    return records["x"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        packed_field,
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: a[::-1, ::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1, ::-1],
        lambda a: np.pad(a, 1)[1:-1, 1:-1, 1:-1, 1:-1],
        lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
        lambda a: np.broadcast_to(a, (2, *a.shape)),
    ],
)
def test_layout_does_not_change_the_bits(dtype, disguise):
    a = normal((3, 13, 6, 5), dtype)
    for ours, plain in zip(shoal.svd(disguise(a)), shoal.svd(a), strict=True):
        np.testing.assert_array_equal(ours, np.broadcast_to(plain, ours.shape))


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(TYPES), st.sampled_from([None, 0.0]))
def test_any_finite_matrix(data, dtype, tol):
    shape = data.draw(hnp.array_shapes(min_dims=2, max_dims=2, max_side=7))
    elements = {"allow_nan": False, "allow_infinity": False}
    a = data.draw(hnp.arrays(dtype, shape, elements=elements)) / 32  # so that S cannot overflow
    assert_is_svd(a, *shoal.svd(a, tol=tol))


def test_diagonal_matrices_give_their_entries_exactly():
    for n in (2, 3, 4, 9):
        entries = np.arange(n, dtype="float32") - 1
        assert shoal.svdvals(np.diag(entries)).tolist() == sorted(abs(entries), reverse=True)


def read_only(shape):
    return np.broadcast_to(np.zeros(shape), shape)


@pytest.mark.parametrize(
    ("a", "options", "error", "message"),
    [
        (np.ones(3), {}, np.linalg.LinAlgError, r"a has shape \(3,\)"),
        (np.array([["x"]]), {}, TypeError, "a has type <U1"),
        (np.ones((2, 2), np.clongdouble), {}, TypeError, "at most double precision"),
        (np.ma.ones((2, 2)), {}, TypeError, "masked"),
        (np.eye(2), {"max_sweeps": 0}, ValueError, "max_sweeps is 0"),
        (np.eye(2), {"max_sweeps": 1.5}, TypeError, "max_sweeps is 1.5"),
        (np.eye(2), {"tol": np.nan}, ValueError, "tol is nan"),
        (np.eye(2), {"out": np.eye(2)}, TypeError, "expected a tuple"),
        (np.eye(2), {"compute_uv": False, "out": np.ones(3)}, ValueError, r"expected \(2,\)"),
        (np.eye(2), {"compute_uv": False, "out": read_only(2)}, ValueError, "out is read-only"),
        (np.eye(2), {"compute_uv": False, "out": [0, 0]}, TypeError, "out is a list"),
        (np.eye(2), {"status": np.zeros(())}, TypeError, "status has type float64, expected int32"),
    ],
)
def test_bad_arguments(a, options, error, message):
    with pytest.raises(error, match=message):
        shoal.svd(a, **options)


def test_an_overlapping_output_is_rejected_before_anything_is_written():
    a, u, s = np.eye(2), np.zeros((2, 2)), np.zeros(2)
    with pytest.raises(ValueError, match=r"out\[2\] overlaps a"):
        shoal.svd(a, out=(u, s, a))
    assert not u.any()
    assert not s.any()
