"""Moves on equations that hold roots, powers, logarithms or exponentials."""

from __future__ import annotations

from collections.abc import Iterator

from symgd.solving.moves import Move
from symgd.solving.state import State


def inverse_moves(state: State) -> Iterator[Move]:
    yield from ()


def last_moves(state: State) -> Iterator[Move]:
    yield from ()
