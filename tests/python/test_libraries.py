"""What is particular to PyTorch, CuPy and JAX."""

import numpy as np
import pytest
import shoal
from checks import assert_is_svd, normal


def test_torch_conjugate_view():
    torch = pytest.importorskip("torch")
    a = normal((4, 3, 2), "complex64")
    assert_is_svd(a.conj(), *(x.numpy() for x in shoal.svd(torch.tensor(a).conj())))


def test_torch_gradient_is_not_dropped_in_silence():
    torch = pytest.importorskip("torch")
    a = torch.eye(2, requires_grad=True)
    with pytest.raises(TypeError, match="requires a gradient"):
        shoal.svd(a)
    with torch.no_grad():
        assert shoal.svdvals(a).tolist() == [1, 1]


def test_torch_autograd_sees_that_out_was_written():
    torch = pytest.importorskip("torch")
    s = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * s).sum()
    shoal.svdvals(2 * torch.eye(2), out=s)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_jax_tracer_is_rejected():
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match="tracer"):
        jax.jit(shoal.svdvals)(np.eye(2))


def test_results_do_not_share_memory(backend):
    first, second = (shoal.svdvals(backend.put(k * np.eye(2))) for k in (1, 2))
    assert (backend.get(first).tolist(), backend.get(second).tolist()) == ([1, 1], [2, 2])


def test_cupy_strides_that_are_no_whole_elements(cupy_gpu):
    reals = normal((5, 3, 7))
    a = cupy_gpu.array(reals)[..., :6].view("complex128")
    assert_is_svd(reals[..., :6].copy().view("complex128"), *(x.get() for x in shoal.svd(a)))


def test_mixed_devices_are_rejected(torch_gpu):
    with pytest.raises(ValueError, match="status is on cpu, expected cuda:0"):
        shoal.svd(torch_gpu.eye(2, device="cuda"), status=np.zeros((), "int32"))


def test_work_is_queued_on_torchs_current_stream(torch_gpu):
    torch = torch_gpu
    a = torch.zeros(1000, 3, 3, device="cuda")
    shoal.svdvals(a)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**9)
        a[:, 0, 0] = 5
        s = shoal.svdvals(a)
        assert not stream.query(), "the call waited"
        assert s[:, 0].tolist() == [5] * 1000


def test_work_is_queued_on_cupys_current_stream(cupy_gpu):
    cupy = cupy_gpu
    a, s = 3 * cupy.eye(3), cupy.zeros(3)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        shoal.svdvals(a[::-1], out=s)
        graph = stream.end_capture()
        assert s.tolist() == [0, 0, 0]
        graph.launch()
        assert s.tolist() == [3, 3, 3]


@pytest.mark.parametrize("shape", [(50, 5, 4), (5, 64, 64), (2, 30000, 2)])
def test_even_a_first_call_can_be_captured_in_a_graph(torch_gpu, shape):
    torch = torch_gpu
    a = torch.zeros(shape, device="cuda")
    graph = torch.cuda.CUDAGraph()
    # JAX, which other tests start, has a thread whose calls would break a global capture.
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        result = shoal.svd(a, full_matrices=False)
    values = normal(shape, "float32")
    a.copy_(torch.tensor(values))
    graph.replay()
    assert_is_svd(values, *(x.cpu().numpy() for x in result))


def test_a_slice_that_is_not_aligned_gets_the_same_bits(torch_gpu):
    flat = torch_gpu.tensor(normal(1 + 70 * 16, "float32"), device="cuda")
    a = flat[1:].view(70, 4, 4)
    assert all(x.equal(y) for x, y in zip(shoal.svd(a), shoal.svd(a.clone()), strict=True))
