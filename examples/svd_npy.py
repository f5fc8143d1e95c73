"""Decompose the batch of matrices in a .npy file, and report the rate and the errors."""

import argparse
import time

import numpy as np
import shoal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="an array of shape (..., m, n)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    args = parser.parse_args()

    a = np.load(args.file)
    xp = np
    if args.device == "cuda":
        import cupy as xp
    batch = xp.asarray(a)
    status = xp.empty(a.shape[:-2], np.int32)

    seconds = []
    for _ in range(6):  # on a GPU, the first call compiles the kernel
        start = time.perf_counter()
        result = shoal.svd(batch, full_matrices=False, status=status)
        if xp is not np:
            xp.cuda.get_current_stream().synchronize()
        seconds.append(time.perf_counter() - start)

    good = status == shoal.Status.OK.value
    u, s, vh, original = (x[good].astype(np.complex128) for x in (*result, batch))
    largest = xp.where(s[:, :1, None] == 0, 1, s[:, :1, None])
    residual = abs((u * s[:, None, :] @ vh - original) / largest)
    gram = u.conj().swapaxes(1, 2) @ u - xp.eye(s.shape[1])
    eps = np.finfo(result.S.dtype).eps

    print(f"{status.size} matrices of {a.shape[-2]} x {a.shape[-1]}, as {result.U.dtype}")
    print(f"{min(seconds) / max(status.size, 1) * 1e9:.1f} ns a matrix on {args.device}")
    print(f"{status.size - int(good.sum())} failed")
    if residual.size:
        print(f"worst residual entry {float(residual.max()) / eps:.1f} eps of the largest value")
        print(f"worst orthogonality  {float(abs(gram).max()) / eps:.1f} eps")


if __name__ == "__main__":
    main()
