from enum import IntEnum


class Status(IntEnum):
    """What happened to one matrix. A `status` array holds these."""

    OK = 0
    SINGULAR = 1
    NOT_POSITIVE_DEFINITE = 2
    NOT_CONVERGED = 3
    INVALID_ENTRIES = 4
