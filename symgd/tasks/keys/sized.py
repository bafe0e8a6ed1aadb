"""The key to an optimum at symbolic size, such as w = (XᵀX)⁻¹Xᵀy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symgd.language import say
from symgd.marking.verdict import Verdict, correct, incorrect, review, worst
from symgd.notation.alphabet import parts as name_parts
from symgd.notation.arrays import shape
from symgd.notation.tree import Div, Group, Mul, Name, Node, Num, Sum, names, product, rewrite
from symgd.notation.written import written
from symgd.tasks.keys.lines import formulas, head, said, sides
from symgd.tasks.keys.marked import Findings, Marked, about, by_part, incomplete, together
from symgd.tasks.keys.marker import Marker
from symgd.tasks.keys.shapes import entries
from symgd.tasks.keys.words import Word
from symgd.tasks.sized import SizedOptimum

OUTCOMES = frozenset({"unbounded", "infeasible"})
MEANINGS = OUTCOMES | {"min", "max", "min_point", "max_point", "at", "value", "point", "every", "if", "multiplier"}


def parts(solution: SizedOptimum) -> tuple[str, ...]:
    return ("optimum", "points", "value", *(("multipliers", "lagrangian") if solution.posed.equalities else ()))


def judge(solution: SizedOptimum, answer: Any, ask: Sequence[str], marker: Marker) -> Marked:
    words = {item.meaning for item in said(answer, marker, MEANINGS | {"where"}) if isinstance(item, Word)}
    if solution.status != "optimal" or words & OUTCOMES:
        wrong = incorrect(say(f"sized_key.{solution.status}"), mistake="wrong status")
        verdict = correct() if solution.status in words else wrong if solution.decided else review(say("key.undecided"))
        return by_part(dict.fromkeys(parts(solution), verdict), ask or ["optimum"])
    lines = [rewrite(line, lambda node: _mean(node, marker)) for line in formulas(answer, marker, MEANINGS)]
    lines = [line for line in lines if line not in (Name("i"), Name("j"), Name("k"))]  # of "for all i"
    found = _findings(lines, solution, ask, marker)
    if not found and lines:
        found = dict.fromkeys(ask or ["optimum"], review(say("key.not_understood", text=lines[0])))
    return by_part(found, ask or ["lagrangian" if list(found) == ["lagrangian"] else "optimum"])


def _mean(node: Node, marker: Marker) -> Node | None:
    """x̄, for data x."""
    split = name_parts(node.name) if isinstance(node, Name) and node.name not in marker.scope.order else None
    if not split or split[2] != "bar" or f"{split[1]}_i" not in marker.scope.order:
        return None
    return Group(Mul((Div(Num("1"), written(marker.scope.rows, marker.scope)), Sum(Name(f"{split[1]}_i")))))


def _findings(lines: Sequence[Node], solution: SizedOptimum, ask: Sequence[str], marker: Marker) -> Findings:
    keys = {x.name: key for x, key in (solution.point | solution.multipliers).items()}
    variables = [x.name for x in solution.point]
    stated: dict[str, list[Verdict]] = {}
    for line in lines:
        *front, last = sides(line)
        label = head(front[0]) if front else None
        values = entries(last) or ()
        if len(values) == len(variables) > 1:
            pairs = list(
                zip(
                    [_named(x, keys) for x in entries(label or last) or ()] if label and entries(label) else variables,
                    values,
                    strict=False,
                )
            )
        else:
            pairs = [(_role(label, last, solution, ask, marker), last)]
        for name, node in pairs:
            if name in keys:
                stated.setdefault(name, []).append(_formula(node, name, keys, marker))
            elif name:
                key = solution.best if name == "value" else solution.outcome.lagrangian
                stated.setdefault(name, []).append(marker.same(node, key))
    found = {
        part: about(say(f"part.{part}"), worst(stated[part])) for part in ("value", "lagrangian") if part in stated
    }
    for part, group in (("points", variables), ("multipliers", [m.name for m in solution.multipliers])):
        if stated.keys() & set(group):
            found[part] = together(
                about(Name(x), worst(stated[x])) if x in stated else incomplete(Name(x)) for x in group
            )
    optimum = [found[part] for part in ("points", "value") if part in found]
    return found | ({"optimum": together(optimum)} if optimum else {})


def _named(label: Node, keys: dict[str, sp.Expr]) -> str:
    """The variable of w, ŵ, w_opt or w_i."""
    name = label.name if isinstance(label, Name) else ""
    return next((n for n in (name, name.replace("hat", ""), name.rpartition("_")[0]) if n in keys), "")


def _role(label: Node | None, value: Node, solution: SizedOptimum, ask: Sequence[str], marker: Marker) -> str:
    """What a line gives: a variable or a multiplier by name, "value" or "lagrangian". Empty if it is working."""
    keys = {x.name: key for x, key in (solution.point | solution.multipliers).items()}
    if label is not None and (name := _named(label, keys)):
        return name
    if label is not None and label not in map(Name, (solution.posed.name, "f", "L")) or len(sides(value)) > 1:
        return ""
    if set(names(value)) & {m.name for m in solution.multipliers}:
        return "lagrangian"
    if label is not None or list(ask) == ["value"] or len(solution.point) > 1 or marker.matches(value, solution.best):
        return "value" if not set(names(value)) & keys.keys() else ""
    return next(iter(solution.multipliers if list(ask) == ["multipliers"] else solution.point)).name


def _formula(node: Node, name: str, keys: dict[str, sp.Expr], marker: Marker) -> Verdict:
    """It may use the other variables, as in w₀ = ȳ − w₁x̄, and one number may stand for every entry of a vector."""
    others = {Name(other): Group(written(key, marker.scope)) for other, key in keys.items() if other != name}
    node = rewrite(node, others.get)  # type: ignore[arg-type]
    verdict = marker.same(node, keys[name])
    is_spread = not verdict and shape(keys[name]) and marker.matches(product(Group(node), Name("ones")), keys[name])
    return correct("sampled") if is_spread else verdict
