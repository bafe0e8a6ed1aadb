"""Every real solution of a system of polynomial equations over the rationals, exactly.

A Gröbner basis gives the matrices of multiplication in the quotient ring. The characteristic polynomial of a
separating linear form then has one root for each solution, and every unknown is a polynomial in that root.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from itertools import count
from operator import add, le, mul

import sympy as sp
from flint import arb, arb_poly, ctx, fmpq_mat, fmpq_poly, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symgd import deadline
from symgd.algebra.numbers import algebraic, real_roots
from symgd.algebra.ring import Overflow, Poly

MOST_SOLUTIONS = 400  # counting complex ones
HIGH = 12  # degree
MOST_BITS = 5_000_000  # in a matrix whose characteristic polynomial is worked out, since that cannot be interrupted
Monomial = tuple[int, ...]


@dataclass(frozen=True)
class Root:
    """One real solution: each unknown as a polynomial in real root `index` of the irreducible `minimal`."""

    minimal: fmpq_poly
    index: int
    coordinates: dict[int, fmpq_poly]  # by the unknown's index in the ring
    matrices: dict[int, fmpq_mat] = field(
        default_factory=dict
    )  # for a high degree, where their numbers are far shorter

    def element(self, p: Poly) -> fmpq_poly:
        total = fmpq_poly()
        for powers, coefficient in p.terms():
            term = fmpq_poly([coefficient])
            for k, n in enumerate(powers):
                for _ in range(n):
                    term = term * self.coordinates[k] % self.minimal
            total += term
        return total

    def ball(self, element: fmpq_poly, bits: int) -> arb:
        bits += 1 << element.numer().height_bits().bit_length()
        with ctx.workprec(bits):
            return arb_poly(element)(real_roots(self.minimal, bits)[self.index])

    def sign(self, p: Poly) -> int:
        if (element := self.element(p)).is_zero():
            return 0
        value = next(v for k in count(6) if not (v := self.ball(element, 2**k)).contains(0))
        return 1 if value > 0 else -1

    def quotient(self, top: Poly, bottom: Poly) -> fmpq_poly:
        return self.element(top) * self.element(bottom).xgcd(self.minimal)[1] % self.minimal

    def matrix(self, top: Poly, bottom: Poly) -> fmpq_mat | None:
        """The matrix that multiplies by top/bottom in the quotient ring, if there is one."""

        def at(p: Poly) -> fmpq_mat:
            one = next(iter(self.matrices.values())) ** 0
            powers = ((c, (self.matrices[k] ** int(n) for k, n in enumerate(m) if n)) for m, c in p.terms())
            return reduce(add, (reduce(mul, factors, one * c) for c, factors in powers), one * 0)

        try:
            return at(top) * at(bottom).inv() if self.matrices else None
        except (KeyError, ZeroDivisionError):
            return None

    def in_powers(self, element: fmpq_poly) -> fmpq_mat:
        """The matrix that multiplies by an element of the root's own field."""
        size = self.minimal.degree()
        if size * size * element.numer().height_bits() > MOST_BITS:
            raise Overflow
        shifts = [element.left_shift(k) % self.minimal for k in range(size)]
        return fmpq_mat([[shift[k] for k in range(size)] for shift in shifts])

    def extended(self, k: int, top: Poly, bottom: Poly) -> Root:
        """The solution with one more unknown, which is top/bottom."""
        more = {} if (matrix := self.matrix(top, bottom)) is None else {k: matrix}
        return Root(self.minimal, self.index, {**self.coordinates, k: self.quotient(top, bottom)}, self.matrices | more)

    def exact(self, top: Poly, bottom: Poly) -> tuple[fmpq_poly, int]:
        """The minimal polynomial of top/bottom here, and which of its real roots that is."""
        element = self.quotient(top, bottom)
        if element.degree() < 1:
            return fmpq_poly([-element[0], 1]), 0
        deadline.check()
        matrix = self.in_powers(element) if (matrix := self.matrix(top, bottom)) is None else matrix
        factors = [factor for factor, _ in matrix.charpoly().factor()[1]]
        for bits in (2**k for k in count(6)):
            here = self.ball(element, bits)
            near = [(f, k) for f in factors for k, root in enumerate(real_roots(f, bits)) if root.overlaps(here)]
            if len(near) == 1:
                break
        return near[0]

    def value(self, top: Poly, bottom: Poly) -> sp.Expr:
        return algebraic(*self.exact(top, bottom))


def real_solutions(equations: Sequence[Poly]) -> list[Root] | None:
    """The real solutions in the unknowns that appear, or None if the complex solutions are infinitely many."""
    unknowns = _unknowns(equations)
    if len(equations) == 1 and len(unknowns) == 1:
        return _roots(univariate(equations[0], unknowns[0]), {unknowns[0]: fmpq_poly([0, 1])}, fmpq_poly([1]))
    basis = groebner([_integral(p, unknowns) for p in equations])
    if any(p.is_constant() for p in basis):
        return []
    if (quotient := _multiplications(basis, len(unknowns))) is None:
        return None
    standard, matrices = quotient
    trace = _trace(standard, matrices)
    distinct = None  # the number of solutions, worked out only if they might repeat
    for attempt in count(1):
        form = sum((m * attempt**k for k, m in enumerate(matrices[1:], 1)), matrices[0])
        polynomial = _squarefree(form.charpoly())
        if polynomial.degree() < len(standard):
            distinct = distinct or fmpq_mat([_times(trace, m, matrices).entries() for m in standard]).rank()
        if polynomial.degree() in (len(standard), distinct):
            break
    one, *others = _numerators([trace, *(trace * m for m in matrices)], form, polynomial)
    roots = _roots(polynomial, dict(zip(unknowns, others, strict=True)), one)
    by_unknown = dict(zip(unknowns, matrices, strict=True))
    return [replace(root, matrices=by_unknown) if root.minimal.degree() > HIGH else root for root in roots]


def is_inconsistent(equations: Sequence[Poly]) -> bool:
    unknowns = _unknowns(equations)
    return any(p.is_constant() for p in groebner([_integral(p, unknowns) for p in equations if not p.is_zero()]))


def _unknowns(equations: Sequence[Poly]) -> list[int]:
    """The last come first: those are the multipliers, and a basis is far quicker to find if they lead the order."""
    return sorted({k for p in equations for k, degree in enumerate(p.degrees()) if degree > 0}, reverse=True)


def univariate(p: Poly, k: int) -> fmpq_poly:
    coefficients = {int(powers[k]): c for powers, c in p.terms()}
    return fmpq_poly([coefficients.get(n, 0) for n in range(max(coefficients) + 1)])


def _roots(polynomial: fmpq_poly, numerators: dict[int, fmpq_poly], denominator: fmpq_poly) -> list[Root]:
    found = []
    for minimal, _ in polynomial.factor()[1]:
        if real := len(real_roots(minimal)):
            inverse = (denominator % minimal).xgcd(minimal)[1]
            coordinates = {k: top * inverse % minimal for k, top in numerators.items()}
            found += [Root(minimal, index, coordinates) for index in range(real)]
    return found


def _squarefree(p: fmpq_poly) -> fmpq_poly:
    return p // p.gcd(p.derivative())


def _integral(p: Poly, unknowns: list[int]) -> fmpz_mpoly:
    context = fmpz_mpoly_ctx.get(("x", max(len(unknowns), 1)), "degrevlex")
    numerators = fmpq_poly(p.coeffs()).numer().coeffs()
    return context.from_dict(
        {tuple(m[k] for k in unknowns) or (0,): c for m, c in zip(p.monoms(), numerators, strict=True)}
    )


def _divides(a: Monomial, b: Monomial) -> bool:
    return all(map(le, a, b))


@lru_cache(maxsize=65536)
def _order(monomial: Monomial) -> Monomial:
    return (sum(monomial), *(-n for n in reversed(monomial)))


def groebner(polynomials: Sequence[fmpz_mpoly]) -> list[fmpz_mpoly]:
    """The reduced Gröbner basis in degrevlex: Buchberger's algorithm with the Gebauer-Möller criteria."""
    found: list[fmpz_mpoly] = []
    leads: list[Monomial] = []
    live: list[int] = []
    pairs: list[tuple[Monomial, int, int]] = []
    waiting = [p for p in polynomials if not p.is_zero()]

    def lcm(a: Monomial, b: Monomial) -> Monomial:
        return tuple(map(max, a, b))

    def reduced(p: fmpz_mpoly, divisors: Iterable[int]) -> fmpz_mpoly:
        return p.reduction_primitive_part(fmpz_mpoly_vec([found[k] for k in divisors], p.context()))

    while waiting or pairs:
        deadline.check()
        if waiting:
            p = waiting.pop()
        else:
            pairs.remove(pair := min(pairs, key=lambda pair: _order(pair[0])))
            p = found[pair[1]].spoly(found[pair[2]])
        if (p := reduced(p, live)).is_zero():
            continue
        lead = tuple(map(int, p.monomial(0)))
        pairs = [
            (m, i, j) for m, i, j in pairs if not _divides(lead, m) or m in (lcm(leads[i], lead), lcm(leads[j], lead))
        ]
        new = {lcm(leads[k], lead): k for k in live}
        coprime = {lcm(leads[k], lead) for k in live if not any(map(min, leads[k], lead))}
        pairs += [
            (m, k, len(found))
            for m, k in new.items()
            if m not in coprime and not any(o != m and _divides(o, m) for o in new)
        ]
        live = [k for k in live if not _divides(lead, leads[k])] + [len(found)]
        found.append(p)
        leads.append(lead)
        live.sort(key=lambda k: _order(leads[k]))
        head = p.context().term(1, lead)
        for k in live[live.index(len(found) - 1) + 1 :]:  # reducing the tails keeps the coefficients short
            if divmod(found[k], head)[0]:
                found[k] = reduced(found[k], (j for j in live if j != k))
    return [found[k] for k in live]


def _multiplications(basis: list[fmpz_mpoly], size: int) -> tuple[list[Monomial], list[fmpq_mat]] | None:
    """The basis of the quotient ring, and for each unknown the matrix that multiplies by it. None if that is infinite."""
    leads = [tuple(map(int, p.monomial(0))) for p in basis]
    if not all(any(lead[k] == sum(lead) for lead in leads) for k in range(size)):
        return None
    standard, place = [(0,) * size], {(0,) * size: 0}
    for monomial in standard:
        for k in range(size):
            if (step := _shifted(monomial, k)) not in place and not any(_divides(lead, step) for lead in leads):
                place[step] = len(standard)
                standard.append(step)
        if len(standard) > MOST_SOLUTIONS:
            raise Overflow
    # Reduction returns a multiple of the remainder, so a marker in a spare variable records the scale.
    context = fmpz_mpoly_ctx.get(("x", size + 1), "degrevlex")
    divisors = fmpz_mpoly_vec([context.from_dict({(*m, 0): c for m, c in p.terms()}) for p in basis], context)
    marker = (0,) * size + (1,)
    matrices = [fmpq_mat(len(standard), len(standard)) for _ in range(size)]
    for k, matrix in enumerate(matrices):
        deadline.check()
        for column, monomial in enumerate(standard):
            marked = context.from_dict({(*_shifted(monomial, k), 0): 1, marker: 1})
            remainder = marked.reduction_primitive_part(divisors).to_dict()
            scale = remainder.pop(marker)
            for powers, coefficient in remainder.items():
                matrix[place[powers[:-1]], column] = fmpq_poly([coefficient], scale)[0]
    return standard, matrices


def _shifted(monomial: Monomial, k: int) -> Monomial:
    return (*monomial[:k], monomial[k] + 1, *monomial[k + 1 :])


def _times(row: fmpq_mat, monomial: Monomial, matrices: list[fmpq_mat]) -> fmpq_mat:
    return reduce(mul, (m for m, n in zip(matrices, monomial, strict=True) for _ in range(n)), row)


def _trace(standard: list[Monomial], matrices: list[fmpq_mat]) -> fmpq_mat:
    """The row that takes an element of the quotient ring to the sum of its values at the solutions."""
    size = len(standard)
    rows = (fmpq_mat(1, size, [int(j == k) for j in range(size)]) for k in range(size))
    return reduce(add, (_times(row, monomial, matrices) for row, monomial in zip(rows, standard, strict=True)))


def _numerators(traces: list[fmpq_mat], form: fmpq_mat, polynomial: fmpq_poly) -> list[fmpq_poly]:
    """Rouillier's representation: the polynomial part of χ(T)·Σ trace(v·formⁱ)/Tⁱ⁺¹, for each v."""
    size, rows, sums = polynomial.degree(), fmpq_mat([t.entries() for t in traces]), []
    for _ in range(size):
        sums.append([rows[k, 0] for k in range(len(traces))])
        rows *= form
    return [(polynomial * fmpq_poly(list(series[::-1]))).right_shift(size) for series in zip(*sums, strict=True)]
