import numpy as np


def normal(shape, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=shape)
    return (a + 1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def positive_definite(shape, dtype="float64", seed=0):
    g = normal(shape, dtype, seed)
    return g @ adjoint(g) + np.eye(shape[-1], dtype=dtype)


def norm(x):
    return np.sqrt((abs(x) ** 2).sum(axis=(-1, -2)))


def assert_solves(a, x, b):
    """a @ x = b, to the promised backward error."""
    bound = (32 + 2 * a.shape[-1]) * float(np.finfo(x.dtype).eps)
    if np.ndim(b) == 1:
        x, b = x[..., None], np.asarray(b)[:, None]
    a, x = a.astype(np.clongdouble), x.astype(np.clongdouble)
    assert np.all(norm(a @ x - b) <= bound * norm(a) * norm(x))


def assert_is_svd(a, u, s, vh):
    """The promised bounds, in extended precision."""
    limits = np.finfo(s.dtype)
    bound = (32 + 2 * max(a.shape[-2:])) * float(limits.eps)
    k = s.shape[-1]
    assert np.all(s >= 0)
    assert np.all(s[..., :-1] >= s[..., 1:])
    a, u, vh = (x.astype(np.clongdouble) for x in (a, u, vh))
    residual = norm(u[..., :k] * s[..., None, :] @ vh[..., :k, :] - a)
    assert np.all(residual <= bound * norm(a) + k * np.longdouble(limits.smallest_subnormal))
    for q in (u, adjoint(vh)):
        assert np.all(abs(adjoint(q) @ q - np.eye(q.shape[-1])) <= bound)


def of_rank(shape, rank, dtype="float64", seed=0):
    """Products of small integers, so that the rank is exact in any type."""
    *batch, m, n = shape
    left = (3 * normal((*batch, m, rank), dtype, seed)).round() + 9 * np.eye(m, rank)
    right = (3 * normal((*batch, rank, n), dtype, seed + 1)).round() + 9 * np.eye(rank, n)
    return (left @ right).astype(dtype)


def widen(x):
    return np.asarray(x, np.result_type(x, np.float64))


def assert_close(found, expected, epsilons):
    """Each matrix is within this many eps of the expected one, relative to its norm."""
    assert found.shape == expected.shape
    limit = epsilons * float(np.finfo(found.dtype).eps)
    assert np.all(norm(widen(found) - expected) <= limit * norm(expected))
