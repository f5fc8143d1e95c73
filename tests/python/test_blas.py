import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import shoal
from numpy.testing import assert_allclose, assert_array_equal
from shoal import blas

N = 6
ROWS, COLUMNS = np.indices((N, N))


def normal(*shape, seed=0):
    parts = np.random.default_rng([seed, *shape]).normal(size=(2, *shape))
    return parts[0] + 1j * parts[1]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def op(a, trans):
    return {"N": a, "T": a.swapaxes(-1, -2), "C": adjoint(a)}[trans]


def stored(name, uplo):
    """Which entries a routine's storage holds."""
    triangle = ROWS >= COLUMNS if uplo == "L" else ROWS <= COLUMNS
    return triangle & (abs(ROWS - COLUMNS) <= 2) if name[1] == "b" else triangle


def store(name, a, uplo):
    mask = stored(name, uplo)
    if name[1] == "p":
        return a.swapaxes(-1, -2)[..., mask.T]
    if name[1] != "b":
        return np.where(mask, a, np.nan)
    band = np.full((*a.shape[:-2], 3, N), np.nan, a.dtype)
    band[..., (ROWS - COLUMNS + 2 * (uplo == "U"))[mask], COLUMNS[mask]] = a[..., mask]
    return band


def mirrored(name, a):
    return a + op(a, "C" if name[0] == "h" else "T")


def times(a, x):
    return (a @ x[..., None])[..., 0]


@pytest.mark.parametrize("trans", "NTC")
def test_general_products_make_their_target(backend, trans):
    a, x = normal(3, 1, 5, 4), normal(2, 4 if trans == "N" else 5)
    found = blas.gemv(backend.put(a), backend.put(x), alpha=2j, trans=trans)
    assert type(found) is type(backend.put(a))
    assert_allclose(backend.get(found), 2j * times(op(a, trans), x))

    i, j = np.nonzero(np.triu(np.tril(np.ones((5, 4)), 1), -2))
    band, dense = np.full((4, 4), np.nan, complex), np.zeros((5, 4), complex)
    band[1 + i - j, j] = dense[i, j] = a[0, 0, i, j]
    found = blas.gbmv(backend.put(band), backend.put(x), kl=2, ku=1, m=5, trans=trans)
    assert_allclose(backend.get(found), times(op(dense, trans), x))


@pytest.mark.parametrize("name", ["symv", "sbmv", "spmv", "hemv", "hbmv", "hpmv"])
@pytest.mark.parametrize("uplo", "LU")
def test_symmetric_products(mutable_backend, name, uplo):
    put, get = mutable_backend.put, mutable_backend.get
    a = mirrored(name, normal(3, N, N)) * (stored(name, "L") | stored(name, "U"))
    x, y, call = normal(N), normal(3, N), getattr(blas, name)
    array, target = put(store(name, a, uplo)), put(y)
    assert call(array, put(x), target, alpha=2, beta=1j, uplo=uplo) is target
    assert_allclose(get(target), 2 * times(a, x) + 1j * y)
    assert_allclose(get(call(array, put(x), uplo=uplo.lower())), times(a, x))


@pytest.mark.parametrize("name", ["trmv", "tbmv", "tpmv", "trsv", "tbsv", "tpsv"])
@pytest.mark.parametrize(("uplo", "trans", "unit"), [("L", "C", False), ("U", "N", True)])
def test_triangular_products_and_solves(mutable_backend, name, uplo, trans, unit):
    a, x = normal(3, N, N) * stored(name, uplo), normal(3, N)
    array, target = mutable_backend.put(store(name, a, uplo)), mutable_backend.put(x)
    getattr(blas, name)(array, target, uplo=uplo, trans=trans, unit_diagonal=unit)
    a = op(np.where((ROWS == COLUMNS) & unit, 1, a), trans)
    expected = times(a if name[2] == "m" else np.linalg.inv(a), x)
    assert_allclose(mutable_backend.get(target), expected)


@pytest.mark.parametrize("name", ["syr", "spr", "her", "hpr", "syr2", "spr2", "her2", "hpr2"])
@pytest.mark.parametrize("uplo", "LU")
def test_symmetric_updates(mutable_backend, name, uplo):
    a, x, y = mirrored(name, normal(3, N, N)), normal(3, N), normal(N)
    vectors, alpha = ((x, y), 2 - 1j) if name[-1] == "2" else ((x,), 2)
    outer = (
        alpha * x[..., None] * (np.conj if name[0] == "h" else np.array)(vectors[-1])[..., None, :]
    )
    expected = a + (mirrored(name, outer) if name[-1] == "2" else outer)
    target, *inputs = map(mutable_backend.put, (store(name, a, uplo), *vectors))
    getattr(blas, name)(target, *inputs, alpha=alpha, uplo=uplo)
    assert_allclose(mutable_backend.get(target), store(name, expected, uplo))


@pytest.mark.parametrize("name", ["ger", "geru", "gerc"])
def test_outer_products(name):
    a, x, y = normal(3, 2), normal(3), normal(2)
    expected = a + 3 * np.outer(x, y.conj() if name == "gerc" else y)
    assert_allclose(getattr(blas, name)(a, x, y, alpha=3), expected)


@pytest.mark.parametrize("n", [N, 150])
def test_level_3(mutable_backend, n):
    put, get = mutable_backend.put, mutable_backend.get
    a, b, c = normal(2, 4, n), normal(n, 4), normal(2, n, n)
    assert_allclose(get(blas.gemm(put(a), put(b), trans_a="C", trans_b="T")), adjoint(a) @ b.T)
    assert_allclose(get(blas.gemm(put(b), put(a), put(c), beta=2)), b @ a + 2 * c)
    assert_allclose(get(blas.syrk(put(a), uplo="U", trans="T")), np.triu(op(a, "T") @ a))
    triangle = np.tril(c) + n * np.eye(n)
    solved = get(blas.trsm(put(triangle), put(a), alpha=2, side="R", trans="C"))
    assert_allclose(solved @ adjoint(triangle), 2 * a)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3,), (3,)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
        ((2, 1, 4, 3), (5, 3, 2)),
        ((2, 1, 2, 1, 2, 3, 3), (2, 1, 2, 1, 3, 1)),
        ((5001, 3), (3, 3)),
        ((3, 3), (7, 3, 333)),
        ((4, 0), (0, 2)),
        ((0, 4, 2), (2, 2)),
    ],
)
def test_matmul_is_numpys(backend, left, right):
    a, b = normal(*left).real, normal(*right, seed=1).real
    found = backend.get(shoal.matmul(backend.put(a), backend.put(b)))
    assert found.shape == (a @ b).shape
    assert_allclose(found, a @ b, atol=1e-13)


def test_types_promote_as_in_numpy():
    single = np.ones((2, 2), "float32")
    assert shoal.matmul(single, single).dtype == "float32"
    assert shoal.matmul(single, [1, 2]).dtype == "float64"
    assert blas.gemv(single, single[0], alpha=1j).dtype == "complex64"
    assert isinstance(shoal.matmul([1, 2], [3, 4]), np.float64)
    target = np.zeros(1, "float32")
    assert blas.gemv([[1.5]], [2], target) is target
    assert target[0] == 3


def test_columns_of_one_matrix_do_not_overlap(mutable_backend):
    a, q = normal(N, N).real, normal(N, 3).real
    own = mutable_backend.put(q)
    blas.gemv(mutable_backend.put(a), own[:, 0], own[:, 1])
    assert_allclose(mutable_backend.get(own), np.stack([q[:, 0], a @ q[:, 0], q[:, 2]], axis=1))


@pytest.mark.parametrize("count", [1, 50_000])
def test_nan_and_infinity_spread_only_through_stored_entries(mutable_backend, count):
    def run(name, a, x, **options):
        arrays = [mutable_backend.put(np.tile(v, (count,) + (1,) * np.ndim(v))) for v in (a, x)]
        return mutable_backend.get(getattr(blas, name)(*arrays, **options))[-1]

    inf, nan = np.inf, np.nan
    assert_array_equal(run("trmv", [[2, nan], [1, 1]], [1, inf]), [2, inf])
    assert_array_equal(run("gemv", [[0.0, 1], [1, 1]], [inf, 1]), [nan, inf])
    assert_array_equal(run("gemv", [[nan, nan]], [1.0, 1], alpha=0), [0])
    assert_array_equal(run("trsv", [[3, nan], [1, 0]], [21.0, 8]), [7, inf])
    assert_array_equal(run("trsv", [[2.0**-1070]], [3 * 2.0**-1060]), [3072])
    assert_allclose(run("trsv", [[3e-308]], [5e-323]), [5e-323 / 3e-308], rtol=1e-15)
    assert_allclose(run("trsv", [[4 + 2j]], [1.7e308 + 1.7e308j]), [5.1e307 + 1.7e307j])
    assert_array_equal(run("gemv", [[1e300, -1e300] * 8], [1.0] * 16, alpha=1e100), [0])
    assert_allclose(run("trsv", [[1e308 + 1e308j]], [1e308j]), [0.5 + 0.5j])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a, x: blas.spmv(a[0, :2], x), ValueError, "packed triangles"),
        (lambda a, x: blas.gemv(a, x, x), ValueError, "y overlaps x"),
        (lambda a, x: blas.trsv(a, a[0]), ValueError, "x overlaps a"),
        (lambda a, x: shoal.matmul(a, a, out=a), ValueError, "out overlaps a"),
        (
            lambda a, x: blas.gemv(a.view("f4")[:, :3], x, a.view("f4")[0, :3]),
            ValueError,
            "overlaps",
        ),
        (lambda a, x: shoal.matmul(a, x, out=x.astype("f4")), TypeError, "expected float64"),
        (lambda a, x: shoal.matmul(a, x[:2]), ValueError, "expected 3 entries"),
        (lambda a, x: shoal.matmul(a, 2), ValueError, r"b has shape \(\)"),
        (lambda a, x: blas.gemv(x, x), ValueError, "expected 2 dimensions"),
        (lambda a, x: blas.gemv(a, x, beta=1), ValueError, "as y is None"),
        (lambda a, x: blas.gemv(a, x, trans=True), ValueError, "expected 'N' or 'T' or 'C'"),
        (lambda a, x: blas.gbmv(a, x, kl=1, ku=2), ValueError, r"kl \+ ku \+ 1 rows"),
        (lambda a, x: blas.gbmv(a, x, a[0], kl=1, ku=1, m=4), ValueError, "as m is"),
        (lambda a, x: blas.syr(a, 1j * x), TypeError, "x is complex"),
        (lambda a, x: blas.syr(a, x, alpha=1j), ValueError, "expected a real number"),
        (lambda a, x: blas.syr(a, x, alpha="1"), TypeError, "alpha is '1'"),
        (lambda a, x: blas.syr(a.astype(int), x), TypeError, "updated in place"),
        (lambda a, x: blas.trmv(a, [1, 2, 3]), TypeError, "x is a list"),
        (lambda a, x: blas.trmv(a, np.broadcast_to(x, (2, 3))), ValueError, "read-only"),
    ],
)
def test_bad_arguments_write_nothing(call, error, message):
    a, x = np.ones((3, 3)), np.ones(3)
    with pytest.raises(error, match=message):
        call(a, x)
    assert (a == 1).all()
    assert (x == 1).all()


@pytest.mark.parametrize("count", [1, 500])
def test_a_graph_replays_blas(torch_gpu, count):
    torch = torch_gpu
    a, x = torch.eye(40, device="cuda").repeat(count, 1, 1) * 2, torch.ones(500, 40, device="cuda")
    y = blas.trsv(a, blas.gemv(a, x))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        blas.trsv(a, blas.gemv(a, x, y))
    x *= 5
    graph.replay()
    assert (y == 5).all()


def test_the_lanczos_example(monkeypatch, capsys):
    path = str(Path(__file__).parents[2] / "examples/lanczos.py")
    monkeypatch.setattr(sys, "argv", [path])
    runpy.run_path(path, run_name="__main__")
    product, value = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert product < 1e-14
    assert value < 1e-3
