"""`unroll`: a recurrence written out step by step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from symgd.calculus.expand import multiplied_out
from symgd.errors import InputError, TooLarge, within
from symgd.notation.alphabet import parts, subscripted
from symgd.notation.meaning import meaning
from symgd.notation.parser import parse_tree
from symgd.notation.reading import Source, Sources, declare, listed, open_scope, read
from symgd.notation.scope import Scope, symbol
from symgd.notation.text import to_text
from symgd.notation.tree import Name, Node, Num, Rel, Seq, Sub, equation, negative, product, rewrite, total
from symgd.notation.written import Writer, approximate, written
from symgd.steps import FULL, Step, Worked, say
from symgd.steps.claims import Equal
from symgd.tasks.options import checked
from symgd.tasks.solution import Solution

MOST_STEPS = 200
SHOWN = 6  # steps written out before the rest are left to the full level of detail


@dataclass(kw_only=True, repr=False, eq=False)
class Unrolled(Solution):
    """`formulas` holds the last term in symgd's own symbols: as it stands, and then with the values of `at` put in."""

    formulas: tuple[sp.Expr, ...]


@checked
def unroll(rule: Source, first: Sources, steps: int = 3, at: Mapping[str, Source] | None = None) -> Unrolled:
    """Write out a recurrence such as V_t = gamma V_{t-1} + b_t up to index `steps`. `at` then gives its letters values."""
    if steps > MOST_STEPS:
        raise TooLarge(f"{steps} steps is too many to write out", f"The limit is {MOST_STEPS}.")
    scope = open_scope((), [rule, *listed(first)])
    with within("rule"):
        (left, right), *_ = _equations(rule, scope)
        letter, t, offset = _term(left, scope)
    with within("first"):
        starts = [pair for source in listed(first) for pair in _equations(source, scope)]
        known = {_term(name, scope)[2]: tree for name, tree in starts if _term(name, scope)[:2] == (letter, None)}
        if t is None or len(known) != len(starts) or not known or steps <= max(known):
            raise InputError(
                f"give a rule for {letter}_t, and starting values before index {steps}",
                f"For example {letter}_1 = b_1.",
            )
    values = {subscripted(letter, str(k)): meaning(tree, scope) for k, tree in known.items()}
    trees = {subscripted(letter, str(k)): tree for k, tree in known.items()}
    working = []
    for k in range(max(known) + 1, steps + 1):
        name, instance = subscripted(letter, str(k)), _at_index(right, t, k - offset, scope)
        filled = rewrite(instance, lambda node: trees.get(node.name) if isinstance(node, Name) else None)
        scope.definitions |= values
        values[name] = multiplied_out(meaning(instance, scope))
        trees[name] = _in_order(values[name], scope)
        claim = Equal((instance, filled, trees[name]), Name(name))
        working.append(
            Step(
                say("unroll.put", index=equation(Name(t), written(sp.Integer(k - offset), scope))),
                claim=claim,
                detail=FULL if len(working) >= SHOWN and k < steps else 0,
            )
        )
    scope.definitions |= values
    answer, result = values[name], [Step(claim=Equal((Name(name), trees[name])))]
    if at:
        numbers = {declare(key, scope): read(value, scope) for key, value in at.items()}
        placed = answer.xreplace({s: number.value for s, number in numbers.items()})
        tree = _in_order(placed, scope, decimals=any("." in str(value) for value in at.values()))
        setting = tuple(
            equation(Name(s.name), parse_tree(str(v)) if isinstance(v, float) else number.tree)
            for (s, number), v in zip(numbers.items(), at.values(), strict=True)
        )
        result.append(Step(reason=say("unroll.at", values=setting), claim=Equal((tree,), Name(name), unseen=placed)))
        answer = placed
    question = say(
        "unroll.ask", rule=equation(left, right), first=tuple(equation(*pair) for pair in starts), last=Name(name)
    )
    worked = Worked(scope, Step(question), tuple(working), tuple(result), summary={"answer": answer})
    return Unrolled(answer=scope.restore(answer), worked=worked, formulas=tuple(dict.fromkeys((values[name], answer))))


def _equations(source: Source, scope: Scope) -> list[tuple[Node, Node]]:
    tree = parse_tree(source, scope.known) if isinstance(source, str) else read(source, scope).tree
    items = tree.items if isinstance(tree, Seq) else (tree,)
    if not all(isinstance(item, Rel) and item.ops == ("=",) for item in items):
        raise InputError(f"{to_text(tree)} is not an equation", "Write, say, V_t = gamma V_{t-1} + b_t.")
    return [(item.sides[0], item.sides[1]) for item in items if isinstance(item, Rel)]


def _term(node: Node, scope: Scope) -> tuple[str, str | None, int]:
    """V_t, V_{t+1} or V_1 as its letter, the name of its index, and the number added to that."""
    if isinstance(node, Name) and (split := parts(node.name)) and split[3]:
        letter = "".join(split[:3])
        return (letter, None, int(split[3])) if split[3].isdigit() else (letter, split[3], 0)
    if isinstance(node, Sub) and isinstance(node.base, Name):
        offset, index = meaning(node.index, scope).as_coeff_Add()
        if index.is_Symbol and offset.is_Integer:
            return node.base.name, index.name, int(offset)
    raise InputError(f"{to_text(node)} is not a term of a sequence", "Write it with a subscript, as in V_t or V_1.")


def _at_index(tree: Node, t: str, k: int, scope: Scope) -> Node:
    def swap(node: Node) -> Node | None:
        match node:
            case Name(name) if name == t:
                return written(sp.Integer(k), scope)
            case Name(name) if name.endswith(f"_{t}"):
                return Name(subscripted(name.removesuffix(f"_{t}"), str(k)))
            case Sub(Name(name), index):
                number = meaning(index, scope).xreplace({symbol(t): sp.Integer(k)})
                if not (number.is_Integer and number >= 0):
                    raise InputError(f"the rule needs {name} at index {number}", "Give more starting values in first.")
                return Name(subscripted(name, str(number)))
        return None

    return rewrite(tree, swap)


def _in_order(e: sp.Expr, scope: Scope, decimals: bool = False) -> Node:
    """The terms of `e`, oldest first. With `decimals`, a coefficient that ends is written as one."""

    def age(term: sp.Expr) -> list[int]:
        return sorted(int(split[3]) for s in term.free_symbols if (split := parts(s.name)) and split[3].isdigit())

    def write(term: sp.Expr) -> Node:
        scale, rest = term.as_coeff_Mul()
        short = approximate(abs(scale), 12)
        if not decimals or scale.is_Integer or not isinstance(short, Num) or short.rounded:
            return writer.write(term)
        node = short if rest == 1 else product(short, writer.write(rest))
        return node if scale > 0 else negative(node)

    writer = Writer(scope)
    return total(map(write, sorted(writer.ordered(sp.Add.make_args(e)), key=age)))
