"""`unroll`: a recurrence written out step by step."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from symgd.calculus.expand import multiplied_out
from symgd.errors import InputError, NotReal, TooLarge, unknown, within
from symgd.notation.alphabet import parts, subscripted
from symgd.notation.meaning import meaning
from symgd.notation.parser import parse_tree
from symgd.notation.reading import Source, Sources, declare, listed, open_scope, read
from symgd.notation.scope import Scope, symbol
from symgd.notation.text import to_text
from symgd.notation.tree import Name, Node, Num, Rel, Seq, Sub, equation, names, negative, product, rewrite, total
from symgd.notation.written import Writer, approximate, written
from symgd.steps import BRIEF, FULL, Step, Worked, say
from symgd.steps.claims import Equal
from symgd.tasks.options import checked
from symgd.tasks.solution import Solution

MOST_STEPS = 50
LONGEST = 2_000  # symbols, operations and digits in one term of the sequence, once it is multiplied out
SHOWN = 6  # steps written out before the rest are left to the full level of detail


@dataclass(kw_only=True, repr=False, eq=False)
class Unrolled(Solution):
    """`formulas` holds the last term in symgd's own symbols: as it stands, and then with the values of `at` put in."""

    formulas: tuple[sp.Expr, ...]


@checked
def unroll(rule: Source, first: Sources, steps: int = 3, at: Mapping[str, Source] | None = None) -> Unrolled:
    """Write out a recurrence such as V_t = gamma V_{t-1} + b_t up to index `steps`. `at` gives its letters values."""
    if steps > MOST_STEPS:
        raise TooLarge(f"{steps} steps is too many to write out", f"The limit is {MOST_STEPS}.")
    scope = open_scope((), [rule, *listed(first)])
    with within("rule"):
        recurrence = _Recurrence.of(_equations(rule, scope), scope)
    with within("first"):
        starts = [pair for source in listed(first) for pair in _equations(source, scope)]
        trees = recurrence.starting(starts, steps)
    working = recurrence.continued(trees, steps)
    last = recurrence.term(steps)
    formulas, result = [scope.definitions[last.name]], [Step(claim=Equal((last, trees[steps])))]
    if at:
        with within("at"):
            placed, step = _with_values(last, at, scope)
        formulas, result = [*formulas, placed], [*result, step]
    question = say("unroll.ask", rule=recurrence.rule, first=tuple(equation(*pair) for pair in starts), last=last)
    worked = Worked(scope, Step(question), tuple(working), tuple(result), summary={"answer": formulas[-1]})
    return Unrolled(answer=scope.restore(formulas[-1]), worked=worked, formulas=tuple(dict.fromkeys(formulas)))


@dataclass(frozen=True)
class _Recurrence:
    """`rule` gives the term of the sequence `letter` at `index` + `offset`."""

    rule: Rel
    letter: str
    index: str
    offset: int
    scope: Scope

    @classmethod
    def of(cls, equations: list[tuple[Node, Node]], scope: Scope) -> _Recurrence:
        letter, index, offset = _term(equations[0][0], scope)
        if index is None or len(equations) > 1:
            raise InputError(f"give one rule, for {letter}_t", "For example V_t = gamma V_{t-1} + b_t.")
        return cls(equation(*equations[0]), letter, index, offset, scope)

    def term(self, k: int) -> Name:
        return Name(subscripted(self.letter, str(k)))

    def starting(self, starts: list[tuple[Node, Node]], last: int) -> dict[int, Node]:
        """The starting values by their index. The scope then defines them."""
        terms = [(*_term(name, self.scope), tree) for name, tree in starts]
        trees = {k: tree for letter, index, k, tree in terms if (letter, index) == (self.letter, None)}
        if len(trees) != len(starts) or not trees or last <= max(trees):
            cause = f"give starting values of {self.letter}, each once, before index {last}"
            raise InputError(cause, f"For example {self.letter}_1 = b_1.")
        for k in sorted(trees):
            self.scope.definitions[self.term(k).name] = meaning(trees[k], self.scope)
        return trees

    def continued(self, trees: dict[int, Node], last: int) -> list[Step]:
        """A step for each further term, which joins `trees` and the scope."""
        scope, start, steps = self.scope, max(trees) + 1, []
        for k in range(start, last + 1):
            instance = _at_index(self.rule.sides[1], self.index, k - self.offset, scope)
            if early := [self.term(j) for j in range(k, last + 2) if self.term(j).name in names(instance)]:
                raise InputError(
                    f"the rule for {to_text(self.term(k))} needs {to_text(early[0])}", "Use earlier terms."
                )
            known: dict[Node, Node] = {self.term(j): tree for j, tree in trees.items()}
            filled = rewrite(instance, known.get)
            scope.definitions[self.term(k).name] = value = multiplied_out(meaning(instance, scope))
            if _length(value) > LONGEST:
                raise TooLarge(f"{to_text(self.term(k))} is too long to write out", "Take fewer steps.")
            trees[k] = _in_order(value, scope)
            title = say("unroll.put", index=equation(Name(self.index), written(sp.Integer(k - self.offset), scope)))
            detail = FULL if start + SHOWN <= k < last else BRIEF
            steps.append(Step(title, claim=Equal((instance, filled, trees[k]), self.term(k)), detail=detail))
        return steps


def _length(e: sp.Expr) -> float:
    return 1 + math.log10(abs(e.p) * e.q or 1) if e.is_Rational else 1 + sum(map(_length, e.args))


def _with_values(last: Name, at: Mapping[str, Source], scope: Scope) -> tuple[sp.Expr, Step]:
    """The last term with values for some of its letters, and the step that says so."""
    typed = {declare(key, scope): str(value) if isinstance(value, float) else value for key, value in at.items()}
    letters = sp.Tuple(*scope.definitions.values()).free_symbols
    if strangers := typed.keys() - letters:
        raise unknown("letter", strangers.pop().name, sorted(s.name for s in letters))
    numbers = {letter: read(value, scope) for letter, value in typed.items()}
    placed = scope.definitions[last.name].xreplace({letter: number.value for letter, number in numbers.items()})
    if placed.has(sp.zoo, sp.nan, sp.I):
        raise NotReal(f"{to_text(last)} is not a real number at these values", "Check for a division by zero.")
    tree = _in_order(placed, scope, decimals=any("." in str(value) for value in at.values()))
    setting = tuple(equation(Name(letter.name), number.tree) for letter, number in numbers.items())
    return placed, Step(reason=say("unroll.at", values=setting), claim=Equal((tree,), last, unseen=placed))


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
