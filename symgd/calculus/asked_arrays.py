"""A gradient or a Hessian from question to result, for a function of vectors and matrices."""

from __future__ import annotations

import sympy as sp

from symgd.calculus.arrays import Turn, backward, derivative, totals_known, working
from symgd.calculus.asked import Asked, Derived
from symgd.calculus.collect import expanded, neat
from symgd.calculus.differentials import Moving
from symgd.errors import InputError
from symgd.notation.arrays import SYMMETRIC, Array, is_column, shape
from symgd.notation.products import change, matmul, slope, transpose
from symgd.notation.rebuilding import picked, substituted
from symgd.notation.tree import Call, Diff, Grad, Name, Node
from symgd.notation.unknowns import whole_of
from symgd.notation.written import written
from symgd.steps import Step, say
from symgd.steps.sized import EqualAtAnySize
from symgd.verify import trials  # noqa: F401  Importing it registers the check of these claims.


def label(asked: Asked, x: sp.Expr) -> Node:
    by = written(x, asked.scope)
    return Grad(Name(asked.name), by) if shape(x) else Diff(Name(asked.name), (by,))


def array_slopes(asked: Asked) -> tuple[list[sp.Expr], tuple[Step, ...]]:
    """The gradient by each variable, and the steps that lead to them."""
    moving = Moving(tuple(dict.fromkeys(map(whole_of, asked.wrt))), asked.scope, asked.swapped)
    f, steps = asked.f, []
    if asked.expand and (f := expanded(f)) != asked.f:
        steps.append(Step(say("gradient.expand"), claim=EqualAtAnySize((asked.f, f), Name(asked.name))))
    wholes, turns = backward(f, moving)
    meaning = say("differential.meaning", df=Call("d", (Name(asked.name),)), moves=tuple(map(change, moving.variables)))
    steps += working(turns, f, Name(asked.name), moving, Step(say("differential.take"), meaning))
    known, values, lines = totals_known(asked.scope.conditions), [], []
    for x in asked.wrt:
        whole = wholes[moving.variables.index(whole_of(x))]
        found = (
            whole
            if x == whole_of(x)
            else neat(picked(whole if shape(whole)[:1] != (1,) else transpose(whole), *x.args[1:]))
        )
        values.append(neat(substituted(found, known)) if found.has(*known) else found)
        lines.append(Step(claim=EqualAtAnySize((found, values[-1]), label(asked, x), unseen=slope(asked.f, x))))
    reasons = [
        say(
            "differential.read_matrix"
            if any(1 not in (shape(x) or (1,)) for x in asked.wrt)
            else "differential.read_vector"
        )
    ]
    reasons += [
        say("differential.symmetric", x=x) for x in asked.wrt if isinstance(x, Array) and x.is_declared(*SYMMETRIC)
    ]
    steps.append(Step(say("differential.read"), say("rule.each", reasons=reasons), steps=tuple(lines)))
    return values, tuple(steps)


def array_gradient(asked: Asked) -> Derived:
    values, steps = array_slopes(asked)
    pairs = zip(asked.wrt, values, strict=True)
    result = tuple(Step(claim=EqualAtAnySize((g,), label(asked, x), unseen=slope(asked.f, x))) for x, g in pairs)
    return Derived(_together(values, asked, 1), steps, result)


def array_hessian(asked: Asked) -> Derived:
    if wrong := next((x for x in asked.wrt if shape(x) and not is_column(x) or x != whole_of(x)), None):
        raise InputError(
            f"symgd has no Hessian by {whole_of(wrong).name} in this form",
            "It takes a Hessian by numbers and by whole column vectors.",
        )
    first, steps = array_slopes(asked)
    wrt, found, result = asked.wrt, {}, []
    for i, x in enumerate(wrt):
        for j, y in enumerate(wrt[i:], i):
            moving = Moving((y,), asked.scope, asked.swapped)
            found[i, j], turns = derivative(first[i], y, moving)
            found[j, i] = found[i, j] if i == j else transpose(found[i, j])
            name = (
                Grad(label(asked, x), Name(x.name))
                if x == y and shape(x)
                else Diff(Name(asked.name), (Name(x.name), Name(y.name)))
            )
            wanted = slope(first[i], y) if shape(x) or not shape(y) else transpose(slope(first[i], y))
            result.append(Step(claim=EqualAtAnySize((found[i, j],), name, unseen=wanted)))
            steps += _second(first[i], found[i, j], turns, label(asked, x), moving)
    values = [found[i, j] for i in range(len(wrt)) for j in range(len(wrt))]
    note = [Step(reason=say("differential.blocks"))] * (len(wrt) > 1)
    return Derived(_together(values, asked, len(wrt)), steps, (*result, *note))


def _second(gradient: sp.Expr, block: sp.Expr, turns: list[Turn], name: Node, moving: Moving) -> tuple[Step, ...]:
    (x,) = moving.variables
    title, factored = say("differential.again", slope=name, x=x), matmul(block, change(x))
    claim = EqualAtAnySize((factored,), Call("d", (name,)), unseen=change(gradient), moving=(x,))
    if not turns:
        return (Step(title, claim=claim),)
    last = Step(say("differential.factor", dx=change(x)), say("differential.is_second"), claim)
    return (*working(turns, gradient, name, moving, Step(title)), *[last] * (turns[-1].lines[-1] != factored))


def _together(values: list[sp.Expr], asked: Asked, columns: int) -> sp.Basic:
    if not any(map(shape, asked.wrt)):
        return sp.ImmutableMatrix(len(asked.wrt), columns, values)
    return values[0] if len(values) == 1 else sp.Tuple(*values)
