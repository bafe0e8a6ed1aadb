"""A time limit that long searches consult as they go. It needs no signal, thread or process."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END: ContextVar[float] = ContextVar("end", default=math.inf)


class OutOfTime(BaseException):
    """The time limit has passed. Like Ctrl-C, it must get past any library's `except Exception`."""


@contextmanager
def limit(seconds: float) -> Iterator[None]:
    token = _END.set(min(_END.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _END.reset(token)


def remaining() -> float:
    return _END.get() - time.monotonic()


def check() -> None:
    if remaining() < 0:
        raise OutOfTime
