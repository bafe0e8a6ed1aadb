"""Why a case gives no solution."""

from __future__ import annotations

import sympy as sp

from symgd.algebra.decide import gap, is_true_at
from symgd.notation.meaning import relation
from symgd.solving.found import Solved
from symgd.solving.narrate import Page
from symgd.solving.state import Equation, State
from symgd.steps import Phrase, Step, say
from symgd.steps.real import Impossible


def dead_end(state: State, page: Page) -> Solved | None:
    """The step that rejects a state with a broken fact or an impossible equation, if it has one."""
    given = tuple(c for c in page.placed_given() if not c.has(sp.nan, sp.zoo, sp.I))
    if state.broken:
        origin = state.broken.origin
        values = () if origin is None else page.relevant(origin)
        why = say("move.seen") if origin is None else say("move.breaks", values=values, condition=origin)
        failure = say("case.repeats") if origin is None else breaking(origin, values)
        return Solved(steps=[Step(reason=why, claim=Impossible(given))], failures=[failure])
    for equation in (e for e in state.equations if not e.factors):
        shown = page.shown[equation.key][0]
        reads = relation("=", page.placed(shown.lhs), page.placed(shown.rhs))
        sentence, failure = _impossible(reads, equation, page)
        return Solved(steps=[Step(reason=sentence, claim=Impossible((reads, *given)))], failures=[failure])
    return None


def breaking(condition: sp.Basic, values: tuple[sp.Basic, ...]) -> Phrase:
    """A few words for a table."""
    short = len(values) == 1 and values[0].rhs.is_Rational and condition.lhs == values[0].lhs
    return say("case.value_breaks" if short else "case.breaks", condition=condition, values=values)


def _impossible(reads: sp.Basic, equation: Equation, page: Page) -> tuple[Phrase, Phrase]:
    source, (shown, tag) = page.source(equation), page.shown[equation.key]
    changed, none = page.relevant(shown), say("case.none")
    if not reads.free_symbols:
        key = "move.false" if changed else "move.false_itself" if tag else "move.never_itself"
        return say(key, source=source, reads=reads), none
    p = page.space.ring.numerator(gap(reads))
    factors = [factor for factor, _ in p.factor()[1]]
    if len(factors) == 1 and page.space.is_plain(p) and len(page.space.atoms_in(p)) == factors[0].total_degree() == 1:
        solved = page.case(equation.key, factors[0])[1]
        for condition, placed in zip(page.given, page.placed_given(), strict=True):
            if is_true_at(placed, {solved.lhs: solved.rhs}) is False:
                if condition not in page.space.given and condition.rel_op == "!=":
                    return say("move.gives_seen", source=source, solved=solved), say("case.repeats")
                sentence = say("move.gives_breaks", source=source, solved=solved, condition=condition)
                return sentence, breaking(condition, (solved,))
    reads = page.balanced(p) if changed and page.space.is_polynomial else reads
    limits = tuple(c for c in page.given if c.free_symbols and c.free_symbols <= reads.free_symbols)
    key = "move.never" + "_with" * bool(limits) + "_itself" * (not changed and not tag)
    return say(key, source=source, reads=reads, conditions=limits), none
