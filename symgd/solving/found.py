"""What solving a system yields: points and families of points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import sympy as sp

from symgd.algebra.decide import Conditions, Point
from symgd.steps import Phrase, Step


@dataclass(frozen=True)
class Family:
    """Infinitely many points: each variable as a formula in the free ones, which satisfy `conditions`."""

    point: Point
    conditions: Conditions
    samples: tuple[Point, ...]


@dataclass(frozen=True)
class Found:
    """A solution for every unknown, and f there. If it stands for a family, `value` is None where f varies along it."""

    point: Point
    value: sp.Expr | None
    family: Family | None = None


@dataclass
class Solved:
    """The solutions of a system and the steps that find them. `failures` say why its dead ends fail."""

    found: list[Found] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    failures: list[Phrase] = field(default_factory=list)
    complete: bool = True
    by_hand: bool = True

    def absorb(self, other: Solved) -> None:
        """Take in all but the steps of another case."""
        self.found += other.found
        self.failures += other.failures
        self.complete &= other.complete
        self.by_hand &= other.by_hand


def numbering() -> Iterator[str]:
    """The tags of a solution's equations."""
    return map(str, count(1))
