import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

PATH = str(Path(__file__).parents[2] / "examples/diffusion_tensors.py")
example = SimpleNamespace(**runpy.run_path(PATH))


def test_the_same_code_recovers_the_tensors_with_any_library(backend):
    design, truth = example.make_design(), example.make_phantom(16)
    signals = example.measure(design, truth, noise=0)
    signals[3, 4, 10:20] = 0  # lost
    result = example.fit(backend.module, backend.put(design), backend.put(signals))
    assert np.all(backend.get(result.rank) == 7)
    assert_allclose(backend.get(result.solution)[..., 0], truth, rtol=1e-9, atol=1e-12)

    tensors = np.zeros((16, 16, 3, 3))
    tensors[..., example.ROWS, example.COLUMNS] = truth[..., :6]
    values = np.linalg.eigvalsh(tensors, "U")
    expected = np.sqrt(1.5 * values.var(-1) / (values**2).mean(-1))
    found = example.anisotropy(backend.module, result.solution)
    assert_allclose(backend.get(found), expected, atol=1e-8)


@pytest.mark.parametrize("from_files", [False, True])
def test_it_plots_a_map(tmp_path, monkeypatch, capsys, from_files):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    design = example.make_design(30)
    np.save("design", design)
    np.save("signals", example.measure(design, example.make_phantom(4), 20).astype("int16"))
    files = ["--signals", "signals.npy", "--design", "design.npy", "--shape", "2", "4", "2"]
    monkeypatch.setattr(sys, "argv", [PATH, *(files if from_files else [])])
    example.main()
    assert f"{16 if from_files else 128**2} of rank 7" in capsys.readouterr().out
    assert Path("anisotropy.png").read_bytes().startswith(b"\x89PNG")
