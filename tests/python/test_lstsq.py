"""Least squares. Tests that run on a GPU keep to a few kernels."""

import numpy as np
import pytest
import shoal
from checks import assert_close, normal, of_rank, widen
from numpy.testing import assert_allclose, assert_array_equal


def assert_fits(result, a, b, weights=1, get=np.asarray):
    """Against the pseudo-inverse in double precision, for matrices whose rank is clear."""
    roots = np.sqrt(widen(weights) * np.ones(a.shape[-2]))[..., None]
    a, b = roots * a, roots * b
    inverse = np.linalg.pinv(a, 1e-10)
    x, residuals, rank = (get(part) for part in result[:3])
    s = np.linalg.svd(a, compute_uv=False)
    kappa = (s[..., :1] / np.where(s > 1e-10 * s[..., :1], s, np.inf)).max()
    epsilons = 32 + 2 * max(a.shape[-2:])
    assert_close(x, inverse @ b, epsilons * max(kappa, 1) ** 2)
    assert rank.shape == x.shape[:-2]
    assert np.all(rank == (s > 1e-10 * s[..., :1]).sum(-1))
    limit = epsilons * max(kappa, 1) * np.finfo(x.dtype).eps
    errors = np.sqrt(residuals) - np.linalg.norm(b - a @ inverse @ b, axis=-2)
    assert np.all(abs(errors) <= limit * np.linalg.norm(b, axis=-2))
    if result.singular_values is not None:
        assert np.all(abs(get(result.singular_values) - s) <= limit * s[..., :1])


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_results_are_of_the_same_kind_of_array(backend, dtype):
    a, b = normal((2, 5, 6, 3), dtype), normal((2, 5, 6, 2), dtype, seed=1)
    a[0, 1], a[1, 3] = 0, of_rank((6, 3), 2, dtype)
    given = backend.put(a), backend.put(b)
    result = shoal.lstsq(*given, compute_s=True)
    assert result._fields == ("solution", "residuals", "rank", "singular_values")
    for part, kind in zip(result, (dtype, a.real.dtype, "int32", a.real.dtype), strict=True):
        assert (type(part), part.device) == (type(given[0]), given[0].device)
        assert backend.get(part).dtype == kind
    assert_fits(result, a, b, get=backend.get)
    assert_array_equal(backend.get(given[0]), a)
    assert_array_equal(backend.get(given[1]), b)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 7), (5, 5), (65, 7), (300, 140)])
@pytest.mark.parametrize("weighted", [False, True])
def test_any_shape_and_rank(shape, dtype, weighted):
    a, b = normal((4, *shape), dtype), normal((4, shape[0], 3), dtype, seed=1)
    a[1], a[2] = 0, of_rank(shape, min(*shape, 2), dtype)
    weights = np.random.default_rng(2).uniform(0.5, 2, (4, shape[0])).astype(a.real.dtype)
    result = shoal.lstsq(a, b, weights=weights if weighted else None, compute_s=weighted)
    assert_fits(result, a, b, weights if weighted else 1)


def test_one_system_is_as_in_numpy():
    a, b = normal((6, 3)), normal((6, 2), seed=1)
    for side in (b, b[:, 0]):
        result = shoal.lstsq(a, side, compute_s=True)
        for ours, theirs in zip(result, np.linalg.lstsq(a, side, None), strict=True):
            assert (type(ours), ours.shape) == (type(theirs), theirs.shape)
            assert_allclose(ours, theirs, rtol=1e-13)
    assert shoal.lstsq(a, b).singular_values is None


def test_batches_broadcast():
    a, b = normal((2, 1, 1, 6, 3)), normal((3, 1, 6, 2), seed=1)
    weights = 1 + normal((4, 6), seed=2) ** 2
    assert_fits(shoal.lstsq(a, b, weights=weights, compute_s=True), a, b, weights)
    assert_fits(shoal.lstsq(a[0, 0, 0], b, compute_s=True), a[0, 0, 0], b)
    x, residuals, rank, _ = shoal.lstsq(a, b[0, 0, :, 0], weights=weights)
    assert (x.shape, residuals.shape, rank.shape) == ((2, 1, 4, 3), (2, 1, 4, 1), (2, 1, 4))


def test_a_batch_of_many_dimensions_that_do_not_merge():
    a, b = normal((2, 1, 2, 1, 2, 4, 3)), normal((3, 1, 3, 1, 4, 1), seed=1)
    assert_fits(shoal.lstsq(a, b), a, b)


@pytest.mark.parametrize("batch", [(), (0,), (3,)])
@pytest.mark.parametrize(("m", "n", "k"), [(0, 2, 1), (2, 0, 1), (0, 0, 1), (2, 2, 0)])
def test_empty_systems(batch, m, n, k):
    a, b = normal((*batch, m, n), "float32"), np.ones((*batch, m, k), "float32")
    for weights in (None, np.ones(m)):
        x, residuals, rank, s = shoal.lstsq(a, b, weights=weights, compute_s=True)
        assert_array_equal(x, np.zeros((*batch, n, k), "float32"), strict=True)
        assert_allclose(residuals, np.full((*batch, k), m, "float32"), rtol=1e-6, strict=True)
        assert_array_equal(rank, np.full(batch, min(m, n)))
        assert s.shape == (*batch, min(m, n))


def test_types_promote_but_not_with_the_weights(backend):
    a, b = normal((6, 3), "float32"), normal((6, 2), "complex64", seed=1)
    result = shoal.lstsq(backend.put(a), backend.put(b))
    assert backend.get(result.solution).dtype == "complex64"
    assert_fits(result, a, b, get=backend.get)
    assert shoal.lstsq(a, range(6)).solution.dtype == "float64"
    assert shoal.lstsq(a, b.real, weights=[1.0] * 6).solution.dtype == "float32"


def test_numpy_goes_with_another_library_on_the_cpu(backend):
    if "gpu" in backend.name:
        pytest.skip("NumPy's arrays are on the CPU")
    inputs = normal((6, 3), "float32"), normal((6, 1), "float32", seed=1), np.full(6, 1e-50)
    for i, other in enumerate(map(backend.put, inputs)):
        a, b, weights = (*inputs[:i], other, *inputs[i + 1 :])
        x = shoal.lstsq(a, b, weights=weights).solution
        assert type(x) is type(other)
        assert_close(backend.get(x), np.linalg.pinv(widen(inputs[0])) @ inputs[1], 100)


@pytest.mark.parametrize(("rcond", "rank"), [(None, 3), (0, 3), (-1, 2), (1e-14, 1), (2, 0)])
def test_an_explicit_rcond_applies_to_the_unscaled_matrix(rcond, rank):
    values = np.array([1, 1e-15, 1e-30])
    result = shoal.lstsq(np.diag(values), values, rcond)
    assert result.rank == rank
    assert_allclose(result.solution, np.arange(3) < rank, rtol=1e-14)


@pytest.mark.parametrize("kind", ["bool", "uint8", "int64", "float16", "float32", "float64"])
def test_a_zero_weight_drops_its_row(backend, kind):
    a, b = normal((6, 3), "float32"), normal((5, 6, 1), "float32", seed=1)
    weights = ((1 - np.eye(5, 6)) * np.arange(1, 7)).astype(kind)
    damaged = np.where(weights[..., None], b, np.float32("nan"))
    result = shoal.lstsq(backend.put(a), backend.put(damaged), weights=backend.put(weights))
    assert backend.get(result.solution).dtype == "float32"
    assert_fits(result, a, b, weights, backend.get)


def test_double_weights_beyond_the_range_of_single_precision(backend):
    a, b = normal((6, 3), "float32"), normal((5, 6, 1), "float32", seed=1)
    weights = np.array([1, 1e-60, 1e60, 1e20, 1e300])[:, None] * np.arange(1, 7)
    weights[0, 2:] = 1e-200  # the first two rows alone have rank 2
    result = shoal.lstsq(backend.put(a), backend.put(b), weights=backend.put(weights))
    x, residuals, rank = map(backend.get, result[:3])
    assert rank.tolist() == [3] * 5
    plain = shoal.lstsq(widen(a), b[1:], weights=np.arange(1, 7))
    assert_close(x[1:], plain.solution, 1000)
    assert residuals.dtype == "float32"
    assert_allclose(residuals[1:, 0], [0, np.inf, 1e20 * plain.residuals[2, 0], np.inf], rtol=1e-4)


def test_singular_values_are_those_for_the_weights_as_given():
    a = normal((6, 3), "float32")
    s = shoal.lstsq(a, a[:, 0], weights=np.full(6, 1e-60), compute_s=True).singular_values
    assert_allclose(s, 1e-30 * np.linalg.svd(a, compute_uv=False), rtol=1e-5)


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_bad_entries_fail_only_their_own_item(mutable_backend, kind):
    put, get = mutable_backend.put, mutable_backend.get
    a, b = normal((6, 3), "float32"), normal((5, 6, 1), "float32", seed=1)
    weights = np.ones((5, 6), kind)
    expected = get(shoal.lstsq(put(a), put(b), weights=put(weights)).solution)
    b[0, 1], weights[1, 2], weights[3, 4] = np.nan, np.inf, -np.finfo(kind).tiny
    out = put(np.zeros_like(expected)), put(b[:, 0] * 0), put(np.zeros(5, "int32")), None
    status = put(np.full(5, -1, "int32"))
    result = shoal.lstsq(put(a), put(b), weights=put(weights), out=out, status=status)
    assert all(x is y for x, y in zip(result, out, strict=True))
    assert get(status).tolist() == [4, 4, 0, 4, 0]
    assert get(result.rank).tolist() == [-1, -1, 3, -1, 3]
    expected[[0, 1, 3]] = np.nan
    assert_array_equal(get(result.solution), expected)
    assert_array_equal(np.isnan(get(result.residuals)[:, 0]), get(status) == 4)


def test_without_a_status_a_negative_weight_raises_on_the_cpu_alone(backend):
    a, b = normal((6, 3), "float32"), normal((5, 6, 1), "float32", seed=1)
    weights = np.ones((5, 6), "float32")
    weights[3, 4], weights[4, 0], weights[0, 0] = -2, -3, -0.0
    a, b, weights = map(backend.put, (a, b, weights))
    if "gpu" in backend.name:
        assert shoal.lstsq(a, b, weights=weights).rank.tolist() == [3, 3, 3, -1, -1]
        return
    with pytest.raises(ValueError, match=r"weights has -2 at index \(3, 4\), expected no negative"):
        shoal.lstsq(a, b, weights=weights)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_negative_weight_is_found_anywhere_in_a_large_batch(order):
    weights = np.ones((3001, 2, 7), order=order)[::-1, :, :5]
    for index in [(3000, 1, 4), (1700, 0, 2), (0, 0, 0)]:
        weights[index] = -1
        repeated = np.broadcast_to(weights, (2, *weights.shape))
        with pytest.raises(ValueError, match=rf"at index \(0, {str(index)[1:-1]}\)"):
            shoal.lstsq(np.ones((5, 1)), np.ones(5), weights=repeated)


@pytest.mark.parametrize("value", [-3, -1e-200, -1e250])
def test_a_negative_weight_is_quoted_as_given(backend, value):
    if "gpu" in backend.name:
        pytest.skip("a GPU does not raise")
    a, weights = normal((6, 3), "float32"), np.ones((2, 6))
    weights[1, 4:] = 1e200, value
    for given in (backend.put(weights), weights.tolist()):
        with pytest.raises(ValueError, match="expected no negative") as caught:
            shoal.lstsq(a, a, weights=given)
        assert str(caught.value).startswith(f"weights has {value:g} at index (1, 5), ")


@pytest.mark.parametrize(("rcond", "rank"), [(1e-3, 1), (-1.0, 2), (0, 3)])
def test_rcond_may_be_an_array_without_dimensions(backend, rcond, rank):
    a, given = np.diag([1, 1e-5, 1e-20]), backend.put(np.array(rcond))
    if "gpu" in backend.name:
        with pytest.raises(TypeError, match="rcond is on a GPU, expected a number"):
            shoal.lstsq(a, a, given)
    else:
        assert shoal.lstsq(a, a, given).rank == rank


A, B = np.ones((2, 4, 3)), np.ones((2, 4, 1))
OUT = np.zeros((2, 3, 1)), np.zeros((2, 1)), np.zeros(2, "int32")


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"a": B[0, :, 0]}, shoal.LinAlgError, "at least two dimensions"),
        ({"b": B[..., 0]}, ValueError, r"b has shape \(2, 4\), expected \(4,\) or \(..., 4, k\)"),
        ({"b": 1}, ValueError, r"b has shape \(\), expected"),
        ({"b": None}, TypeError, "b has type object"),
        ({"b": np.ones((3, 4, 1))}, ValueError, r"b has .* a batch that broadcasts with \(2,\)"),
        ({"weights": np.ones(3)}, ValueError, r"weights has shape \(3,\), expected \(..., 4\)"),
        ({"weights": 1}, ValueError, "weights has 0 dimensions"),
        ({"weights": np.ones((3, 4))}, ValueError, "weights has .* a batch that broadcasts"),
        ({"weights": [1j] * 4}, TypeError, "weights has type complex128, expected a real type"),
        ({"weights": [1, -1, 1, 1]}, ValueError, r"weights has -1 at index \(1,\)"),
        ({"rcond": np.nan}, ValueError, "rcond is nan"),
        ({"rcond": "small"}, TypeError, "rcond is 'small', expected a number"),
        ({"rcond": np.ones(2)}, TypeError, r"rcond is array\(.*, expected a number"),
        ({"rcond": np.array(1j)}, TypeError, "rcond has type complex128, expected a real type"),
        ({"out": OUT}, TypeError, r"tuple of 3, expected a tuple \(solution, residuals, rank, "),
        ({"out": (*OUT, A[:, 0])}, TypeError, r"out\[3\] is a ndarray, expected None without"),
        ({"compute_s": True}, TypeError, r"out\[3\] is a NoneType"),
        ({"out": (B[:, :3], *OUT[1:], None)}, ValueError, r"out\[0\] overlaps b"),
        ({"status": OUT[2]}, ValueError, r"status overlaps out\[2\]"),
    ],
)
def test_bad_arguments(change, kind, message):
    with pytest.raises(kind, match=message):
        shoal.lstsq(**{"a": A, "b": B, "out": (*OUT, None)} | change)
    assert not any(x.any() for x in OUT)
