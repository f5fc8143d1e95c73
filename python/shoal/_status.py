"""The status of each matrix, and the error that reports it."""

import math
from enum import IntEnum

import numpy as np
from numpy.linalg import LinAlgError

from . import _core
from ._arrays import NUMPY, library_of
from ._library import INT32, Array, Library, Operand


class Status(IntEnum):
    """What happened to one matrix. A `status` array holds these."""

    OK = 0
    SINGULAR = 1
    NOT_POSITIVE_DEFINITE = 2
    NOT_CONVERGED = 3
    INVALID_ENTRIES = 4


# No other status of a direct method has either of these bits.
_RAISING = int(Status.SINGULAR | Status.NOT_POSITIVE_DEFINITE)
_MOST_COPIED = 1 << 15  # from a GPU; more take longer than searching them there
_MOST_NAMED = 5


def raise_failures(
    name: str, status: Array, operand: Operand, queuer: Library, stream: int
) -> None:
    """Raise if any matrix was singular or not positive definite, once `queuer`'s stream is done."""
    if _core.is_clear_on_host(operand, _RAISING):
        return
    library = library_of(status)
    if library is not queuer:  # its own stream is not ordered after ours
        _core.wait_for(operand, stream)
    if math.prod(status.shape) > _MOST_COPIED and not library.has_bits(status, _RAISING):
        return
    codes = library.to_numpy(status)
    if not _core.is_clear_on_host(NUMPY.describe(codes, INT32), _RAISING):
        raise LinAlgError(_report(name, codes))


def _report(name: str, codes: Array) -> str:
    failed = np.flatnonzero(codes & _RAISING)
    fault = "singular" if codes.flat[failed[0]] == Status.SINGULAR else "not positive definite"
    if codes.ndim == 0:
        return f"{name} is {fault}"
    places = np.transpose(np.unravel_index(failed[:_MOST_NAMED], codes.shape)).tolist()
    named = ", ".join(str(tuple(place) if codes.ndim > 1 else place[0]) for place in places)
    return (
        f"{name} is {fault} in {failed.size} of {codes.size} items, at batch "
        f"{'index' if failed.size == 1 else 'indices'} {named}"
        f"{', ...' if failed.size > _MOST_NAMED else ''}. With check=False these get NaN"
    )
