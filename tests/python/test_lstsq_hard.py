"""Fits whose rank or residual rounding error could hide."""

import numpy as np
import pytest
import shoal


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("m", "n"), [(5000, 48), (12000, 70), (500, 70)])
@pytest.mark.parametrize("weighted", [False, True])
def test_constant_columns_of_a_long_design_are_dependent(dtype, m, n, weighted):
    rng = np.random.default_rng(1)
    a = rng.normal(size=(m, n)).astype(dtype)
    a[:, 0], a[:, -1] = 1, 3
    weights = rng.uniform(size=m).astype(dtype) if weighted else None
    fit = shoal.lstsq(a, a[:, 1] + 10, weights=weights)
    assert fit.rank == n - 1
    np.testing.assert_allclose(fit.solution[[0, 1, -1]], [1, 1, 3], rtol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "weight"), [("float32", 1e20), ("complex64", 1e30), ("float64", 1e40)]
)
@pytest.mark.parametrize("count", [1, 3000])  # enough for the design to be factored once
def test_a_constraint_adds_nothing_to_the_residual(dtype, weight, count):
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=(12, 4)), rng.normal(size=(count, 12, 1))
    a[-1, :-1] = 0
    weights = np.append(np.ones(11), weight)
    fit = shoal.lstsq(a.astype(dtype), b.astype(dtype), weights=weights)
    rest = b[:, :-1, 0] - b[:, -1] / a[-1, -1] * a[:-1, -1]
    expected = np.linalg.lstsq(a[:-1, :-1], rest.T, rcond=None)[1]
    np.testing.assert_allclose(fit.residuals[:, 0], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "x"),
    [
        ("float32", np.logspace(0, 3, 40)),
        ("float32", np.linspace(1, 100, 100)),
        ("float32", np.logspace(0, 3, 2500)),
        ("float64", np.logspace(0, 6, 40)),
    ],
)
@pytest.mark.parametrize("count", [1, 3000])
def test_inverse_variances_are_as_good_as_weighting_the_rows_first(dtype, x, count):
    a = np.vander(x, 4).astype(dtype)
    y = (a.sum(axis=1) * (1 + 0.01 * np.sin(7 * np.arange(len(x))))).astype(dtype)
    fit = shoal.lstsq(a, np.tile(y[:, None], (count, 1, 1)), weights=y**-2)
    expected = np.linalg.lstsq(a / y[:, None].astype(float), np.ones(len(x)), rcond=None)[0]
    np.testing.assert_allclose(fit.solution[-1, :, 0], expected, rtol=2000 * np.finfo(dtype).eps)


def test_a_constraint_may_join_inverse_variances():
    x = np.logspace(0, 3, 30)
    a = np.vander(x, 4).astype("float32")
    y = (a.sum(axis=1) * (1 + 0.01 * np.sin(7 * np.arange(30)))).astype("float32")
    weights = y**-2
    weights[-2] *= 1e12
    roots = np.sqrt(weights.astype(float))[:, None]
    order = np.roll(np.arange(30), 2)  # with the constraint first, Householder QR is accurate
    q, r = np.linalg.qr((a * roots)[order])
    expected = np.linalg.solve(r, q.T @ (y * roots[:, 0])[order])
    np.testing.assert_allclose(shoal.lstsq(a, y, weights=weights).solution, expected, rtol=1e-3)


@pytest.mark.parametrize("weight", [1e12, 1e20, 1e30])
@pytest.mark.parametrize("count", [1, 3000])
def test_a_constraint_may_be_repeated(weight, count):
    rng = np.random.default_rng(5)
    a = rng.normal(size=(30, 4)).astype("float32")
    b = rng.normal(size=(count, 30, 1)).astype("float32")
    a[20:], b[:, 20:] = [1, 1e-3, -1e-3, 2e-3], b[:, 20:21]
    fit = shoal.lstsq(a, b, weights=np.repeat([1, weight], [20, 10]))
    a, b = a.astype(float), b[..., 0].astype(float)
    reduced = a[:20, 1:] - a[:20, :1] * a[20, 1:]
    rest = np.linalg.lstsq(reduced, (b[:, :20] - b[:, 20:21] * a[:20, 0]).T, rcond=None)[0]
    expected = np.vstack([b[:, 20] - a[20, 1:] @ rest, rest]).T
    assert (fit.rank == 4).all()
    np.testing.assert_allclose(fit.solution[..., 0], expected, atol=5e-6)


def test_a_light_row_may_hold_a_huge_entry():
    rng = np.random.default_rng(3)
    a, b, weights = rng.normal(size=(12, 3)), rng.normal(size=12), np.ones(12)
    a[3, 1], weights[3] = 1e8, 1e-16
    roots = np.sqrt(weights)
    expected = np.linalg.lstsq(a * roots[:, None], b * roots, rcond=None)[0]
    fit = shoal.lstsq(a.astype("float32"), b.astype("float32"), weights=weights)
    np.testing.assert_allclose(fit.solution, expected, atol=1e-5)


def test_a_few_items_share_a_large_design_that_lacks_rank():
    rng = np.random.default_rng(4)
    a, b = rng.normal(size=(90, 60)), rng.normal(size=(5, 90, 1))
    a[:, -1] = a[:, 0]
    b[2, 7] = np.nan
    fit = shoal.lstsq(a, b)
    assert fit.rank.tolist() == [59, 59, -1, 59, 59]
    np.testing.assert_allclose(fit.solution, np.linalg.pinv(a, 1e-12) @ b, atol=1e-12)
