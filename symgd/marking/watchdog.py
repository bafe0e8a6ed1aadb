"""A time limit that also stops code which never consults the deadline, such as SymPy's."""

from __future__ import annotations

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

from symgd.deadline import OutOfTime


def interrupting(seconds: float) -> AbstractContextManager[None]:
    """Raise OutOfTime in the block once it has run for `seconds`."""
    has_signals = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    return _by_signal(seconds) if has_signals else _by_timer(seconds)


def _stop(*_: object) -> NoReturn:
    raise OutOfTime


@contextmanager
def _by_signal(seconds: float) -> Iterator[None]:
    """Counts processor time, so a busy machine gives the same verdicts. It interrupts long integer arithmetic too."""
    handler = signal.signal(signal.SIGVTALRM, _stop)
    outer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *outer)
        signal.signal(signal.SIGVTALRM, handler)


@contextmanager
def _by_timer(seconds: float) -> Iterator[None]:
    """For Windows, and for threads other than the main one, which get no signals."""
    arguments = (ctypes.c_ulong(threading.get_ident()), ctypes.py_object(OutOfTime))
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, arguments)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
