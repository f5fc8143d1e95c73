"""Determinants, factorisations and solves. Tests that run on a GPU keep to a few kernels."""

import numpy as np
import pytest
import shoal
from checks import adjoint, assert_solves, normal, parts, positive_definite
from numpy.testing import assert_allclose, assert_array_equal
from shoal import LinAlgError, Status

TYPES = ["float32", "float64", "complex64", "complex128"]
EYE, ONES = np.eye(2), np.ones(2)

# Each function on a batch `a` of 3 x 3 matrices, with its other inputs made by `put`.
CALLS = {
    "det": lambda a, put, **k: shoal.det(a, **k),
    "slogdet": lambda a, put, **k: shoal.slogdet(a, **k),
    "solve": lambda a, put, **k: shoal.solve(a, put(np.ones(3)), **k),
    "inv": lambda a, put, **k: shoal.inv(a, **k),
    "cholesky": lambda a, put, **k: shoal.cholesky(a, **k),
    "lu_factor": lambda a, put, **k: shoal.lu_factor(a, **k),
    "lu_solve": lambda a, put, **k: shoal.lu_solve((a, put(np.arange(3))), put(np.ones(3)), **k),
    "cho_solve": lambda a, put, **k: shoal.cho_solve((a, True), put(np.ones(3)), **k),
    "solve_triangular": lambda a, put, **k: shoal.solve_triangular(a, put(np.ones(3)), **k),
}
CHECKED = [name for name in CALLS if "det" not in name]


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("name", ["det", "slogdet", "solve", "inv", "cholesky"])
def test_gives_numpys_results_in_the_same_kind_of_array(backend, name, dtype):
    a = (positive_definite if name == "cholesky" else normal)((2, 5, 3, 3), dtype)
    inputs = [a, normal((2, 5, 3, 2), dtype, seed=1)] if name == "solve" else [a]
    given = [backend.put(x) for x in inputs]
    result, expected = getattr(shoal, name)(*given), getattr(np.linalg, name)(*inputs)
    for ours, theirs in zip(parts(result), parts(expected), strict=True):
        assert (type(ours), ours.device) == (type(given[0]), given[0].device)
        assert (backend.get(ours).shape, backend.get(ours).dtype) == (theirs.shape, theirs.dtype)
        assert_allclose(
            backend.get(ours), theirs, atol=200 * np.finfo(dtype).eps * abs(theirs).max()
        )
    for after, before in zip(given, inputs, strict=True):
        assert_array_equal(backend.get(after), before)


def test_one_numpy_matrix_gives_scalars():
    a = np.diag([2, -4]).astype("complex64")
    result = shoal.slogdet(a)
    assert isinstance(result, shoal.SlogdetResult)
    assert (type(result.sign), type(result.logabsdet)) == (np.complex64, np.float32)
    assert result == (-1, pytest.approx(np.log(8)))
    assert type(shoal.det(a)) is np.complex64
    out = np.zeros((), "complex64")
    assert shoal.det(a, out=out) is out
    assert out == -8


def test_one_matrix_of_any_library(backend):
    value = backend.get(shoal.det(backend.put(np.diag([1.0, 2, 4]))))
    assert (value.shape, value) == ((), 8)


def test_determinants_never_raise(mutable_backend):
    put, get = mutable_backend.put, mutable_backend.get
    a = put(np.stack([2 * np.eye(3), np.zeros((3, 3)), -np.eye(3), np.full((3, 3), np.nan)]))
    status = put(np.full(4, -1, "int32"))
    assert_array_equal(get(shoal.det(a, status=status)), [8, 0, -1, np.nan])
    assert get(status).tolist() == [0, 0, 0, 4]
    log = shoal.slogdet(a, positive_definite=True, status=status).logabsdet
    assert_allclose(get(log), [np.log(8), np.nan, np.nan, np.nan])
    assert get(status).tolist() == [0, 2, 2, 4]
    assert_allclose(get(shoal.det(a, positive_definite=True)), [8, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("a_batch", "b_shape"),
    [((), (3,)), ((3,), (3,)), ((3,), (3, 3)), ((), (4, 3, 2)), ((4, 1), (5, 3, 2))],
)
def test_solve_broadcasts(backend, a_batch, b_shape):
    a, b = normal((*a_batch, 3, 3)), normal(b_shape, seed=1)
    x = backend.get(shoal.solve(backend.put(a), backend.put(b)))
    assert x.shape == np.linalg.solve(a, b).shape
    assert_solves(a, x, b)


@pytest.mark.parametrize("a_type", [*TYPES, "int8", "bool"])
@pytest.mark.parametrize("b_type", [*TYPES, "int64"])
def test_types_promote_as_in_numpy(a_type, b_type):
    a, b = np.eye(2, dtype=a_type), np.arange(2, dtype=b_type)
    assert_array_equal(shoal.solve(a, b), np.linalg.solve(a, b), strict=True)


@pytest.mark.parametrize("types", [("float32", "float64"), ("float64", "float16")])
def test_either_input_is_promoted(backend, types):
    a, b = normal((5, 3, 3), types[0]), normal(3, types[1])
    x = backend.get(shoal.solve(backend.put(a), backend.put(b)))
    assert x.dtype == "float64"
    assert_solves(a, x, b)


def test_lists_and_numpy_arrays_go_with_any_array_on_the_cpu(backend):
    a, b = np.diag([1.0, 2, 4]), [4, 4, 4]
    for inputs in [(backend.put(a), b), (a, backend.put(np.array(b)))]:
        if backend.name.endswith("gpu"):
            with pytest.raises(ValueError, match=r"b is on (cpu|cuda:0), expected .*, where a is"):
                shoal.solve(*inputs)
        else:
            x = shoal.solve(*inputs)
            assert type(x) is type(backend.put(a))
            assert backend.get(x).tolist() == [4, 2, 1]


def test_two_other_libraries_do_not_mix():
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    with pytest.raises(TypeError, match="b is a Jax array, expected PyTorch or NumPy"):
        shoal.solve(torch.eye(2), jnp.ones(2))


def test_jax_without_64_bit_types_stays_in_single_precision():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False), jax.default_device(jax.devices("cpu")[0]):
        pivots = jax.numpy.array([1, 1], "uint8")
        x = shoal.lu_solve((2 * EYE, pivots), [2.0, 4.0])
        assert (x.dtype, x.tolist()) == ("float32", [2, 1])


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (0, 0)])
@pytest.mark.parametrize("name", ["det", "slogdet", "solve", "inv", "cholesky"])
def test_empty(name, shape):
    inputs = [np.zeros(shape), np.zeros((shape[-1], 2))][: 1 + (name == "solve")]
    result, expected = getattr(shoal, name)(*inputs), getattr(np.linalg, name)(*inputs)
    for ours, theirs in zip(parts(result), parts(expected), strict=True):
        assert_array_equal(ours, theirs, strict=True)


def test_no_right_hand_sides(backend):
    a, b = backend.put(normal((5, 3, 3))), backend.put(np.zeros((3, 0)))
    assert tuple(shoal.solve(a, b).shape) == (5, 3, 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_lu_factors_are_scipys(dtype):
    linalg = pytest.importorskip("scipy.linalg")
    a, b = normal((6, 6), dtype), normal(6, dtype, seed=1)
    ours, theirs = shoal.lu_factor(a), linalg.lu_factor(a)
    assert_array_equal(ours[1], theirs[1], strict=True)
    assert_allclose(ours[0], theirs[0], atol=1e-4)
    assert_solves(a, linalg.lu_solve(ours, b), b)
    assert_solves(a, shoal.lu_solve(theirs, b), b)


@pytest.mark.parametrize("lower", [False, True])
def test_triangles_are_scipys(lower):
    linalg = pytest.importorskip("scipy.linalg")
    a, b = positive_definite((4, 4), "complex128"), normal((4, 2), "complex128", seed=1)
    assert_solves(a, shoal.cho_solve(linalg.cho_factor(a, lower), b), b)
    for options in [(), (2, lower, True)]:
        assert_allclose(
            shoal.solve_triangular(a, b, *options), linalg.solve_triangular(a, b, *options)
        )


def transposed(a, trans):
    if trans in (0, "N"):
        return a
    return a.swapaxes(-1, -2) if trans in (1, "T") else adjoint(a)


@pytest.mark.parametrize("trans", [0, 1, 2, "N", "T", "C"])
def test_lu_solve(backend, trans):
    a, b = normal((5, 3, 3), "complex64"), normal((5, 3, 2), "complex64", seed=1)
    lu, piv = shoal.lu_factor(backend.put(a))
    assert backend.get(piv).dtype == "int32"
    x = shoal.lu_solve((lu, piv), backend.put(b), trans)
    assert_solves(transposed(a, trans), backend.get(x), b)


def test_a_pivot_that_does_not_fit_in_int32_is_invalid(backend):
    put = backend.put
    piv = put(np.array([[2, 1, 2], [2**32, 1, 2], [-(2**32), 1, 2]]))
    x = shoal.lu_solve((put(np.stack([np.eye(3)] * 3)), piv), put(np.arange(3.0)))
    assert_array_equal(backend.get(x), [[2, 1, 0], [np.nan] * 3, [np.nan] * 3])


def triangle(a, lower, fill=0):
    kept = np.tri(a.shape[-1], dtype=bool)
    return np.where(kept if lower else kept.T, a, a.dtype.type(fill))


@pytest.mark.parametrize("lower", [False, True])
def test_cholesky_and_cho_solve_read_one_triangle(backend, lower):
    put, get = backend.put, backend.get
    a, b = positive_definite((5, 3, 3), "complex64"), normal((5, 3, 2), "complex64", seed=1)
    c = get(shoal.cholesky(put(triangle(a, lower, np.nan)), upper=not lower))
    assert_array_equal(c, triangle(c, lower))
    assert_allclose(c @ adjoint(c) if lower else adjoint(c) @ c, a, atol=1e-5)
    assert_solves(a, get(shoal.cho_solve((put(triangle(c, lower, np.nan)), lower), put(b))), b)


@pytest.mark.parametrize("trans", [0, "T", 2])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
def test_solve_triangular(trans, lower, unit):
    a, b = normal((5, 4, 4), "complex128"), normal((4, 2), "complex128", seed=1)
    meant, given = triangle(a, lower), triangle(a, lower, np.nan)
    if unit:
        meant[:, range(4), range(4)], given[:, range(4), range(4)] = 1, np.nan
    assert_solves(transposed(meant, trans), shoal.solve_triangular(given, b, trans, lower, unit), b)


@pytest.mark.parametrize("name", CHECKED)
def test_a_failure_raises_unless_unchecked(backend, name):
    put, get = backend.put, backend.get
    a = positive_definite((5, 3, 3))
    a[0] = np.nan
    assert np.isnan(get(parts(CALLS[name](put(a), put))[0])[0]).all()
    a[3] = 0
    fault = "not positive definite" if name == "cholesky" else "singular"
    with pytest.raises(LinAlgError, match=f"is {fault} in 1 of 5 items, at batch index 3"):
        CALLS[name](put(a), put)
    result = get(parts(CALLS[name](put(a), put, check=False))[0]).reshape(5, -1)
    assert np.isnan(result[[0, 3]]).all()
    assert np.isfinite(result[[1, 2, 4]]).all()


def test_the_error_names_the_first_few_failures():
    a = np.ones((2, 9, 1, 1))
    a[0, 8] = a[1, 2:] = 0
    places = r"\(0, 8\), \(1, 2\), \(1, 3\), \(1, 4\), \(1, 5\), \.\.\."
    with pytest.raises(LinAlgError, match=f"in 8 of 18 items, at batch indices {places}"):
        shoal.inv(a)
    with pytest.raises(LinAlgError, match=r"^c is singular$"):
        shoal.cho_solve((0 * EYE, True), ONES)


def test_the_check_reads_a_status_of_any_strides():
    shape = (2,) * 6
    table = np.full((3,) * 6, Status.SINGULAR, "int32")
    status = table[(slice(None, None, -2),) * 6].T
    assert (shoal.inv(np.ones((*shape, 1, 1)), status=status) == 1).all()
    for place in np.ndindex(shape):
        a = np.ones((*shape, 1, 1))
        a[place] = 0
        with pytest.raises(LinAlgError, match="1 of 64") as error:
            shoal.inv(a, status=status)
        assert str(place) in str(error.value)


def test_the_check_of_a_large_batch(backend):
    a = np.tile(np.eye(3), (100_000, 1, 1))
    assert_array_equal(backend.get(shoal.inv(backend.put(a))), a)
    a[5] = np.nan
    assert np.isnan(backend.get(shoal.inv(backend.put(a)))).sum() == 9
    a[-1] = 0
    with pytest.raises(LinAlgError, match="at batch index 99999"):
        shoal.inv(backend.put(a))


@pytest.mark.parametrize("name", CALLS)
def test_out_and_status_are_filled_in_place(mutable_backend, name):
    put, get = mutable_backend.put, mutable_backend.get
    a = positive_definite((5, 3, 3))
    a[2, 1, 1] = np.inf
    expected = [get(x) for x in parts(CALLS[name](put(a), put))]
    out = tuple(put(np.zeros_like(x)) for x in expected)
    status = put(np.full((5, 2), -1, "int32"))
    result = CALLS[name](put(a), put, out=out if len(out) > 1 else out[0], status=status[:, 0])
    for returned, given, wanted in zip(parts(result), out, expected, strict=True):
        assert returned is given
        assert_array_equal(get(given), wanted)
    assert get(status).T.tolist() == [[0, 0, Status.INVALID_ENTRIES, 0, 0], [-1] * 5]


def test_an_unchecked_call_can_be_captured_in_a_graph(torch_gpu):
    torch = torch_gpu
    a = torch.zeros(5, 3, 3, dtype=torch.float64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        inverse = shoal.inv(a, check=False)
    values = normal((5, 3, 3))
    a.copy_(torch.tensor(values))
    graph.replay()
    assert_allclose(inverse.cpu().numpy(), np.linalg.inv(values))


@pytest.mark.parametrize("foreign_status", [False, True])
def test_the_check_waits_for_the_current_stream(torch_gpu, foreign_status):
    torch = torch_gpu
    a = torch.eye(3, dtype=torch.float64, device="cuda").repeat(5, 1, 1)
    status = pytest.importorskip("cupy").zeros(5, "int32") if foreign_status else None
    shoal.inv(a, status=status)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        a[1] = 0
        with pytest.raises(LinAlgError, match="at batch index 1"):
            shoal.inv(a, status=status)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("shape", "expected"), [((3,), "at least two"), ((2, 3, 4), "square")])
def test_only_square_matrices_are_taken(name, shape, expected):
    with pytest.raises(LinAlgError, match=rf"has shape \(.*\), expected {expected}"):
        CALLS[name](np.ones(shape), np.asarray)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: shoal.solve(EYE, np.ones(3)),
            ValueError,
            r"b has shape \(3,\), expected \(2,\) or",
        ),
        (lambda: shoal.solve(EYE, 1), ValueError, "b has 0 dimensions"),
        (lambda: shoal.solve(EYE, None), TypeError, "b has type object"),
        (lambda: shoal.solve([EYE] * 2, [EYE] * 3), ValueError, r"broadcasts with \(2,\)"),
        (lambda: shoal.solve(EYE, ONES, out=ONES), ValueError, "out overlaps b"),
        (lambda: shoal.solve(EYE, 1j * ONES, out=ONES), TypeError, "expected complex128"),
        (lambda: shoal.inv(EYE, out=EYE.T), ValueError, "out overlaps a"),
        (lambda: shoal.inv(EYE, status=np.zeros(1, "int32")), ValueError, "status has shape"),
        (lambda: shoal.slogdet(EYE, out=ONES), TypeError, r"expected a tuple \(sign, logabsdet\)"),
        (lambda: shoal.slogdet([EYE] * 2, out=(ONES, ONES)), ValueError, r"\[1\] overlaps out\[0"),
        (lambda: shoal.lu_factor(EYE, out=(+EYE, ONES)), TypeError, r"out\[1\] has type float64"),
        (lambda: shoal.lu_solve(EYE, ONES), TypeError, r"expected a tuple \(lu, piv\)"),
        (lambda: shoal.lu_solve((EYE, ONES), ONES), TypeError, "piv has type float64"),
        (lambda: shoal.lu_solve((EYE, [0]), ONES), ValueError, r"piv has shape \(1,\)"),
        (lambda: shoal.cho_solve((EYE,), ONES), TypeError, "c_and_lower is a tuple of 1"),
        (lambda: shoal.cho_solve((EYE, True), ONES, out=EYE[0]), ValueError, "out overlaps c"),
        (lambda: shoal.solve_triangular(EYE, ONES, 3), ValueError, "trans is 3"),
        (lambda: shoal.solve_triangular(EYE, ONES, []), ValueError, r"trans is \[\]"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert (EYE.tolist(), ONES.tolist()) == ([[1, 0], [0, 1]], [1, 1])


@pytest.mark.parametrize("n", [3, 16])
def test_integer_matrices_of_low_rank_are_singular(backend, n):
    rng = np.random.default_rng(n)
    a = (rng.integers(-9, 10, (400, n, n - 1)) @ rng.integers(-9, 10, (400, n - 1, n))).astype("f4")
    if n == 3:  # its weak second pivot magnifies the rounding error in the third
        a[0] = [[7, -8, -6], [-6, 7, -3], [-13, 15, 3]]
    assert np.isnan(backend.get(shoal.inv(backend.put(a), check=False))).all()


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_equal_complex_rows_are_singular(dtype):
    rows = np.random.default_rng(0).integers(-9, 10, (2000, 1, 2, 2)) @ np.array([1, 1j])
    assert np.isnan(shoal.inv(np.repeat(rows, 2, axis=1).astype(dtype), check=False)).all()


def test_factors_that_overflow_hold_infinity_and_no_nan(backend):
    big = np.float32(3e38)
    a = np.float32([[big, big, big], [-big, big, big], [-big, big, 0]])
    lu = backend.get(shoal.lu_factor(backend.put(a))[0])
    assert np.array_equal(lu, [[big, big, big], [-1, np.inf, np.inf], [-1, 1, -big]])


def test_normal_equations_with_mixed_units(backend):
    x = np.random.default_rng(0).normal(size=(50, 48, 16))
    units = 2.0 ** np.random.default_rng(1).integers(-20, 20, (50, 1, 16))
    scale = units * units.swapaxes(1, 2)
    a = (x.swapaxes(1, 2) @ x).astype("float32")
    inverse = backend.get(shoal.inv(backend.put((a * scale).astype("float32")))) * scale
    assert np.abs(inverse @ a - np.eye(16)).max() < 64 * np.finfo("float32").eps
