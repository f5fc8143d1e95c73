import doctest

import pytest
import shoal


@pytest.mark.parametrize(
    "module", ["_cond", "_lstsq", "_matmul", "_qr", "_spectral", "_square", "_svd", "blas"]
)
def test_docstring_examples(module):
    outcome = doctest.testmod(getattr(shoal, module))
    assert outcome.attempted > 0
    assert outcome.failed == 0
