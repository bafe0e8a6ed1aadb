"""Every real solution of a system of polynomial equations over the rationals, exactly.

A Gröbner basis gives the matrices of multiplication in the quotient ring. The characteristic polynomial of a
separating linear form then has one root for each solution, and every unknown is a polynomial in that root.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import sympy as sp
from flint import arb, arb_poly, ctx, fmpq_mat, fmpq_poly, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symgd import deadline
from symgd.algebra.numbers import algebraic, rational, real_roots
from symgd.algebra.ring import Overflow, Poly

MOST_SOLUTIONS = 400  # counting complex ones
Monomial = tuple[int, ...]


@dataclass(frozen=True)
class Root:
    """One real solution: each unknown as a polynomial in real root `index` of the irreducible `minimal`."""

    minimal: fmpq_poly
    index: int
    coordinates: dict[int, fmpq_poly]  # by the unknown's index in the ring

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
        with ctx.workprec(bits):
            return arb_poly(element)(real_roots(self.minimal, bits)[self.index])

    def sign(self, p: Poly) -> int:
        if (element := self.element(p)).is_zero():
            return 0
        value = next(v for k in count(6) if not (v := self.ball(element, 2**k)).contains(0))
        return 1 if value > 0 else -1

    def quotient(self, top: Poly, bottom: Poly) -> fmpq_poly:
        return self.element(top) * self.element(bottom).xgcd(self.minimal)[1] % self.minimal

    def minimal_of(self, element: fmpq_poly) -> fmpq_poly:
        size = self.minimal.degree()
        shifts = [element.left_shift(k) % self.minimal for k in range(size)]
        return _squarefree(fmpq_mat([[shift[k] for k in range(size)] for shift in shifts]).charpoly())

    def value(self, top: Poly, bottom: Poly) -> sp.Expr:
        """The exact value of top/bottom here."""
        element = self.quotient(top, bottom)
        if element.degree() < 1:
            return rational(element[0])
        minimal = self.minimal_of(element)
        for bits in (2**k for k in count(6)):
            here = self.ball(element, bits)
            if len(near := [k for k, root in enumerate(real_roots(minimal, bits)) if root.overlaps(here)]) == 1:
                break
        return algebraic(minimal, near[0])


def real_solutions(equations: Sequence[Poly]) -> list[Root] | None:
    """The real solutions in the unknowns that appear, or None if the complex solutions are infinitely many."""
    unknowns = sorted({k for p in equations for k, degree in enumerate(p.degrees()) if degree > 0})
    if len(equations) == 1 and len(unknowns) == 1:
        return _roots(univariate(equations[0], unknowns[0]), {unknowns[0]: fmpq_poly([0, 1])})
    basis = groebner([_integral(p, unknowns) for p in equations])
    if any(p.is_constant() for p in basis):
        return []
    for attempt in count(1):
        if (matrices := _multiplications(basis, len(unknowns))) is None:
            return None
        form = sum((m * attempt**k for k, m in enumerate(matrices[1:], 1)), matrices[0])
        polynomial = form.charpoly()
        if _squarefree(polynomial).degree() == polynomial.degree():
            break
        if attempt == 1:  # repeated solutions: pass to the radical
            gens = basis[0].context().gens()
            extra = [
                sum(c * x**k for k, c in enumerate(_squarefree(m.charpoly()).numer().coeffs()))
                for m, x in zip(matrices, gens, strict=True)
            ]
            basis = groebner([*basis, *extra])
    return _roots(polynomial, dict(zip(unknowns, _in_powers(form, matrices), strict=True)))


def univariate(p: Poly, k: int) -> fmpq_poly:
    coefficients = {int(powers[k]): c for powers, c in p.terms()}
    return fmpq_poly([coefficients.get(n, 0) for n in range(max(coefficients) + 1)])


def _roots(polynomial: fmpq_poly, coordinates: dict[int, fmpq_poly]) -> list[Root]:
    return [
        Root(minimal, index, {k: c % minimal for k, c in coordinates.items()})
        for minimal, _ in polynomial.factor()[1]
        for index in reversed(range(len(real_roots(minimal))))
    ]


def _squarefree(p: fmpq_poly) -> fmpq_poly:
    return p // p.gcd(p.derivative())


def _integral(p: Poly, unknowns: list[int]) -> fmpz_mpoly:
    context = fmpz_mpoly_ctx.get(("x", max(len(unknowns), 1)), "degrevlex")
    numerators = fmpq_poly(p.coeffs()).numer().coeffs()
    return context.from_dict(
        {tuple(m[k] for k in unknowns) or (0,): c for m, c in zip(p.monoms(), numerators, strict=True)}
    )


def _divides(a: Monomial, b: Monomial) -> bool:
    return all(i <= j for i, j in zip(a, b, strict=True))


def groebner(polynomials: Sequence[fmpz_mpoly]) -> list[fmpz_mpoly]:
    """A minimal Gröbner basis in degrevlex: Buchberger's algorithm with the Gebauer-Möller criteria."""
    found: list[fmpz_mpoly] = []
    leads: list[Monomial] = []
    live: list[int] = []
    pairs: list[tuple[Monomial, int, int]] = []
    waiting = [p for p in polynomials if not p.is_zero()]

    def lcm(a: Monomial, b: Monomial) -> Monomial:
        return tuple(map(max, a, b))

    while waiting or pairs:
        deadline.check()
        if waiting:
            p = waiting.pop()
        else:
            pairs.remove(pair := min(pairs, key=lambda pair: (sum(pair[0]), [-n for n in pair[0][::-1]])))
            p = found[pair[1]].spoly(found[pair[2]])
        p = p.reduction_primitive_part(fmpz_mpoly_vec([found[k] for k in live], p.context()))
        if p.is_zero():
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
    return [found[k] for k in live]


def _multiplications(basis: list[fmpz_mpoly], size: int) -> list[fmpq_mat] | None:
    """For each unknown, the matrix that multiplies by it in the quotient ring. None if that is infinite."""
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
    return matrices


def _shifted(monomial: Monomial, k: int) -> Monomial:
    return (*monomial[:k], monomial[k] + 1, *monomial[k + 1 :])


def _in_powers(form: fmpq_mat, matrices: list[fmpq_mat]) -> list[fmpq_poly]:
    """Each unknown as a polynomial in the separating form."""
    size = form.nrows()
    powers = [fmpq_mat(size, 1, [1] + [0] * (size - 1))]
    for _ in range(size - 1):
        powers.append(form * powers[-1])
    targets = fmpq_mat([(m * powers[0]).entries() for m in matrices]).transpose()
    solved = fmpq_mat([p.entries() for p in powers]).transpose().solve(targets)
    return [fmpq_poly(row) for row in solved.transpose().tolist()]
