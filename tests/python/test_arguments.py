"""How every function takes broadcast inputs that need converting, and single values."""

import numpy as np
import pytest
import shoal
from checks import normal, parts
from numpy.testing import assert_allclose, assert_array_equal

SPD = np.array([[4, 2, 0], [2, 5, 1], [0, 1, 6]])
COUNT = 5

# The last function of the extension that each calls, and the call.
OF_A = [
    ("svd", shoal.svd),
    ("qr", shoal.qr),
    *(("spectral", f) for f in (shoal.pinv, shoal.matrix_rank, shoal.cond)),
    *(("square", f) for f in (shoal.det, shoal.inv, shoal.cholesky, shoal.lu_factor)),
]
OF_A_AND_B = [
    ("square", shoal.solve),
    ("square", shoal.solve_triangular),
    ("square", lambda a, b: shoal.cho_solve((a, True), b)),
    ("fit", lambda a, b: shoal.lstsq(a, b)[:3]),
]


def repeated(backend, values):
    return backend.module.broadcast_to(backend.put(values), (COUNT, *values.shape))


def batch_strides(arguments):
    """The first stride of each operand that the extension was given."""
    operands = [x for x in arguments if isinstance(x, tuple)]
    return [(x[0].strides if len(x) == 2 else x[4])[0] for x in operands]


@pytest.fixture
def check_shared(mutable_backend, monkeypatch):
    """Check that the kernel gets each input broadcast, and gives the result for full copies."""

    def check(entry, function, *inputs):
        calls, original = [], getattr(shoal._core, entry)
        monkeypatch.setattr(shoal._core, entry, lambda *x: (calls.append(x), original(*x))[1])
        found = parts(function(*inputs))
        assert batch_strides(calls[-1]).count(0) == len(inputs)
        put, get = mutable_backend.put, mutable_backend.get
        expected = parts(function(*(put(get(x).copy()) for x in inputs)))
        for ours, theirs in zip(found, expected, strict=True):
            assert_allclose(get(ours), get(theirs), rtol=1e-4, atol=1e-5, strict=True)

    return check


@pytest.mark.parametrize("kind", ["int64", "float16"])
@pytest.mark.parametrize(("entry", "function"), OF_A)
def test_a_converted_matrix_stays_broadcast(mutable_backend, check_shared, entry, function, kind):
    check_shared(entry, function, repeated(mutable_backend, SPD.astype(kind)))


@pytest.mark.parametrize("kinds", [("float32", "float64"), ("float64", "float32"), ("int8", "c8")])
@pytest.mark.parametrize(("entry", "function"), OF_A_AND_B)
def test_promoted_inputs_stay_broadcast(mutable_backend, check_shared, entry, function, kinds):
    inputs = SPD.astype(kinds[0]), normal((3, 2), kinds[1])
    check_shared(entry, function, *(repeated(mutable_backend, x) for x in inputs))


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize(
    "weights", [np.arange(6) > 0, np.arange(6, dtype="float32"), np.arange(6.0), np.full(6, 1e20)]
)
def test_converted_weights_stay_broadcast(mutable_backend, check_shared, kind, weights):
    inputs = normal((6, 3), kind), normal((6, 1), kind, seed=1), weights
    check_shared(
        "fit",
        lambda a, b, w: shoal.lstsq(a, b, weights=w, compute_s=True),
        *(repeated(mutable_backend, x) for x in inputs),
    )


def test_weights_out_of_range_and_broadcast_along_the_rows(mutable_backend):
    a, b = (mutable_backend.put(normal((6, n), "float32", seed=n)) for n in (3, 1))
    weights = mutable_backend.put(np.array([[1e-60], [1], [1e60]]))
    result = shoal.lstsq(
        a, b, weights=mutable_backend.module.broadcast_to(weights, (3, 6)), compute_s=True
    )
    s = mutable_backend.get(result.singular_values)
    assert_allclose(s, np.outer([1e-30, 1, 1e30], s[1]), rtol=1e-5)


def test_converted_pivots_and_cutoffs_stay_broadcast(mutable_backend, check_shared):
    lu, piv = shoal.lu_factor(SPD)
    lu, piv, b, rcond = (
        repeated(mutable_backend, x) for x in (lu, piv.astype("int64"), SPD, np.array(0.5, "f4"))
    )
    check_shared("square", lambda lu, piv, b: shoal.lu_solve((lu, piv), b), lu, piv, b)
    check_shared("spectral", shoal.pinv, lu, rcond)


def test_a_view_that_must_be_copied_stays_broadcast(mutable_backend, check_shared):
    values = normal((3, 3), "complex128")
    if mutable_backend.name == "numpy":
        a = repeated(mutable_backend, values.astype(values.dtype.newbyteorder()))
    elif mutable_backend.name.startswith("torch"):
        a = repeated(mutable_backend, values).conj()
    else:
        pytest.skip("CuPy has neither another byte order nor lazy conjugates")
    check_shared("svd", shoal.svdvals, a)


@pytest.mark.parametrize(
    "function", [shoal.det, shoal.matrix_rank, shoal.cond, lambda a, **k: shoal.cond(a, 1, **k)]
)
def test_one_value_is_filled_in_an_array_without_dimensions(function):
    scalar = function(SPD)
    with pytest.raises(TypeError, match=r"out is a NumPy scalar, .* a 0-d array"):
        function(SPD, out=scalar)
    out = np.zeros_like(scalar)
    assert function(SPD, out=out) is out
    assert out == scalar


@pytest.mark.parametrize("function", [shoal.slogdet, lambda a, **k: shoal.lstsq(a, a, **k)])
def test_a_scalar_among_the_outputs(function):
    result = function(SPD)
    with pytest.raises(TypeError, match=r"out\[\d\] is a NumPy scalar, .* a 0-d array"):
        function(SPD, out=result)
    out = [None if x is None else np.zeros_like(x) for x in result]
    function(SPD, out=out)
    for ours, theirs in zip(out, result, strict=True):
        assert_array_equal(ours, theirs)


def test_svds_tol_may_be_an_array_without_dimensions():
    assert_array_equal(shoal.svd(SPD, tol=np.array(0.1)).S, shoal.svd(SPD, tol=0.1).S)
