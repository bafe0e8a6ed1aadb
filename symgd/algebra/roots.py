"""One real solution of a polynomial system, and exact arithmetic in its number field."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce, wraps
from itertools import count
from operator import add, mul
from typing import Any, TypeVar

import sympy as sp
from flint import arb, arb_poly, ctx, fmpq_mat, fmpq_poly

from symgd import deadline
from symgd.algebra.numbers import algebraic, real_roots
from symgd.algebra.ring import Overflow, Poly

MOST_BITS = 5_000_000  # in a matrix whose characteristic polynomial is worked out, since that cannot be interrupted
Method = TypeVar("Method", bound=Callable[..., Any])


def _shared(method: Method) -> Method:
    """Work the method out once for all the roots of one minimal polynomial."""

    @wraps(method)
    def remembered(root: Root, *polynomials: Poly) -> Any:
        if (key := (method, *map(str, polynomials))) not in root.memory:
            deadline.check()
            root.memory[key] = method(root, *polynomials)
        return root.memory[key]

    return remembered  # type: ignore[return-value]


@dataclass(frozen=True)
class Root:
    """Each unknown as a polynomial in real root `index` of the irreducible `minimal`."""

    minimal: fmpq_poly
    index: int
    coordinates: dict[int, fmpq_poly]  # by the unknown's index in the ring
    matrices: dict[int, fmpq_mat] = field(default_factory=dict)  # for a high degree, where their numbers are shorter
    memory: dict[Any, Any] = field(default_factory=dict)

    @_shared
    def element(self, p: Poly) -> fmpq_poly:
        total = fmpq_poly()
        for powers, coefficient in p.terms():
            term = fmpq_poly([coefficient])
            for k, n in enumerate(powers):
                for _ in range(n):
                    term = term * self.coordinates[k] % self.minimal
            total += term
        return total

    @_shared
    def quotient(self, top: Poly, bottom: Poly) -> fmpq_poly:
        return self.element(top) * self.element(bottom).xgcd(self.minimal)[1] % self.minimal

    @_shared
    def matrix(self, top: Poly, bottom: Poly) -> fmpq_mat | None:
        """The matrix that multiplies by top/bottom in the quotient ring of the whole system, if there is one."""

        def at(p: Poly) -> fmpq_mat:
            one = next(iter(self.matrices.values())) ** 0
            powers = ((c, (self.matrices[k] ** int(n) for k, n in enumerate(m) if n)) for m, c in p.terms())
            return reduce(add, (reduce(mul, factors, one * c) for c, factors in powers), one * 0)

        try:
            return at(top) * at(bottom).inv() if self.matrices else None
        except (KeyError, ZeroDivisionError):
            return None

    @_shared
    def annihilators(self, top: Poly, bottom: Poly) -> list[fmpq_poly]:
        """Irreducible polynomials, one of which has top/bottom as a root."""
        if (matrix := self.matrix(top, bottom)) is None:
            size, element = self.minimal.degree(), self.quotient(top, bottom)
            if size * size * element.numer().height_bits() > MOST_BITS:
                raise Overflow
            shifts = [element.left_shift(k) % self.minimal for k in range(size)]
            matrix = fmpq_mat([[shift[k] for k in range(size)] for shift in shifts])
        return [factor for factor, _ in matrix.charpoly().factor()[1]]

    def ball(self, element: fmpq_poly, bits: int) -> arb:
        bits += 1 << element.numer().height_bits().bit_length()
        with ctx.workprec(bits):
            return arb_poly(element)(real_roots(self.minimal, bits)[self.index])

    def sign(self, p: Poly) -> int:
        if (element := self.element(p)).is_zero():
            return 0
        value = next(v for k in count(6) if not (v := self.ball(element, 2**k)).contains(0))
        return 1 if value > 0 else -1

    def extended(self, k: int, top: Poly, bottom: Poly) -> Root:
        """The solution with one more unknown, which is top/bottom."""
        more = {} if (matrix := self.matrix(top, bottom)) is None else {k: matrix}
        return replace(
            self, coordinates={**self.coordinates, k: self.quotient(top, bottom)}, matrices=self.matrices | more
        )

    def exact(self, top: Poly, bottom: Poly) -> tuple[fmpq_poly, int]:
        """The minimal polynomial of top/bottom here, and which of its real roots that is."""
        element = self.quotient(top, bottom)
        if element.degree() < 1:
            return fmpq_poly([-element[0], 1]), 0
        if element == fmpq_poly([0, 1]):
            return self.minimal, self.index
        for bits in (2**k for k in count(6)):
            here, factors = self.ball(element, bits), self.annihilators(top, bottom)
            near = [(f, k) for f in factors for k, root in enumerate(real_roots(f, bits)) if root.overlaps(here)]
            if len(near) == 1:
                break
        return near[0]

    def value(self, top: Poly, bottom: Poly) -> sp.Expr:
        return algebraic(*self.exact(top, bottom))
