"""The way in: text or SymPy objects, and `where`, become formulas in a scope."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import sympy as sp

from symgd.errors import InputError, within
from symgd.notation.alphabet import parts
from symgd.notation.functions import real_power
from symgd.notation.meaning import Meaning, relation
from symgd.notation.parser import parse_tree
from symgd.notation.scope import Scope, symbol
from symgd.notation.text import to_text
from symgd.notation.tokens import short_names
from symgd.notation.tree import Add, Group, Mul, Name, Node, Rel, Seq, Sum, bare, names, walk
from symgd.notation.written import OPS, written

Source = str | float | sp.Basic  # a formula as a caller gives it
Sources = Source | Sequence[Source]

_MEMBER = re.compile(r"(.+?)\s*(?:\bin\b|∈|\\in\b)\s*(?:R|ℝ|\\mathbb\s*\{?R\}?)\s*(.*)", re.DOTALL)
_WORD = re.compile(r"[^\W\d](?:[\w\u0e31-\u0e4e]| (?=\w))*")


@dataclass(frozen=True)
class Formula:
    """What was written, what it means, and the conditions under which it is real."""

    tree: Node
    value: sp.Basic
    domain: tuple[sp.Basic, ...] = ()


def parse(formula: Source, where: Sources = ()) -> sp.Basic:
    """Read plain text, Unicode or LaTeX as a SymPy object."""
    scope = open_scope(where)
    return scope.restore(read(formula, scope).value)


def listed(sources: Sources | None) -> list[Source]:
    """One source or several, as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]


def open_scope(where: Sources = (), formulas: Iterable[Source] = (), variables: Iterable[Source] = ()) -> Scope:
    """The scope of a problem that has these formulas, and names these variables or data columns."""
    scope = Scope()
    for formula in formulas:
        scope.known |= short_names(formula) if isinstance(formula, str) else _names_in(formula)
    for variable in variables:
        declare(variable, scope)
    with within("where"):
        for source in listed(where):
            _assume(source, scope)
    return scope


def declare(variable: Source, scope: Scope) -> sp.Symbol:
    """Make a name known, so that it is read whole, and give its symbol."""
    name = canonical(variable if isinstance(variable, str) else getattr(variable, "name", str(variable)))
    scope.known.add(name)
    scope.declared.add(name)
    if isinstance(variable, sp.Symbol):
        _adopt(variable, scope)
    return symbol(name)


def split_names(variables: Sources | None) -> list[Source]:
    """Names given as a list, or in one text with commas."""
    return [
        n for v in listed(variables) for n in (map(str.strip, v.strip("()").split(",")) if isinstance(v, str) else [v])
    ]


def in_natural_order(symbols: Iterable[sp.Symbol]) -> tuple[sp.Symbol, ...]:
    """x, y, z and w2, w10: by name, with digits read as numbers."""
    return tuple(sorted(symbols, key=lambda s: re.sub(r"\d+", lambda digits: digits[0].zfill(9), s.name)))


def canonical(name: str) -> str:
    """The one spelling of a name: w_1 and w₁ are w1, λ is lambda, and a word is itself."""
    name = name.strip()
    try:
        tree = parse_tree(name)
    except InputError:
        tree = None
    if isinstance(tree, Name) and parts(tree.name):
        return tree.name
    if not _WORD.fullmatch(name):
        raise InputError(f"'{name}' is not a name", "A name is a letter or a word, such as x, w_1 or price.")
    return name


def read(source: Source, scope: Scope) -> Formula:
    """Read a formula of the problem, and remember its order and spelling for the answer."""
    if isinstance(source, str):
        return interpret(parse_tree(source, scope.known), scope)
    value = _adopt(source, scope)
    if isinstance(value, sp.Expr):
        scope.order += sorted(s.name for s in value.free_symbols if s.is_Symbol and s.name not in scope.order)
    return interpret(written(value, scope), scope)


def interpret(tree: Node, scope: Scope) -> Formula:
    scope.order += [name for name in names(tree) if name not in scope.order]
    scope.known.update(name for name in names(tree) if name != "e")
    for node in walk(tree):
        if isinstance(node, Sum) and node.high:
            scope.rows = Meaning(scope).scalar(node.high)
    reader = Meaning(scope)
    value = reader.of(tree)
    if value.has(sp.nan, sp.zoo, sp.I):
        raise InputError(f"{to_text(tree)} is not a real number", "symgd works with real numbers.")
    _remember_sums(tree, Meaning(scope), scope)
    return Formula(tree, value, tuple(dict.fromkeys(reader.domain)))


def read_function(source: Source, scope: Scope) -> tuple[str, Formula]:
    """Read an objective, perhaps labelled as in `J(w) = …`. Gives its name, which the scope then defines."""
    tree = parse_tree(source, scope.known) if isinstance(source, str) else None
    match tree:
        case Rel(("=",), (Name(name) | Mul((Name(name), Group() | Seq())), body)) if name not in names(body):
            formula = interpret(body, scope)
        case _:
            formula = interpret(tree, scope) if tree else read(source, scope)
            name = ""
    if not isinstance(formula.value, sp.Expr) or formula.value.is_Matrix or formula.value.has(sp.oo, -sp.oo):
        raise InputError(
            f"{to_text(formula.tree)} is not a function with one value", "Give a formula such as x^2 + y^2."
        )
    name = name or scope.fresh(*(c for c in "fFJ" if c not in scope.known), "phi")
    scope.definitions[name] = formula.value
    return name, formula


def read_relations(source: Source, scope: Scope) -> list[Formula]:
    """Read relations joined by commas. A chain such as 0 ≤ x ≤ 1 gives each link, and `x, y > 0` gives both."""
    if not isinstance(source, str):
        if source is True or source is False or source in (sp.true, sp.false):
            raise InputError(
                f"a relation was already decided as {source}", "Use sympy.Eq(a, b), not a == b, or give it as text."
            )
        items = source.args if isinstance(source, sp.And) else [source]
        trees = [written(_adopt(item, scope), scope) for item in items]
    else:
        tree = bare(parse_tree(source, scope.known))
        trees = list(tree.items) if isinstance(tree, Seq) and tree.kind in (",", "{") else [tree]
    found: list[Formula] = []
    waiting: list[Node] = []
    for tree in map(bare, trees):
        if isinstance(tree, Rel):
            links = [Rel(tree.ops[:1], (name, tree.sides[1])) for name in waiting]
            links += [Rel((op,), tree.sides[k : k + 2]) for k, op in enumerate(tree.ops)]
            found += [interpret(link, scope) for link in links]
            waiting = []
        else:
            waiting.append(tree)
    if stray := waiting + [f.tree for f in found if not f.value.is_Relational]:
        raise InputError(
            f"{to_text(stray[0])} is not an equation or inequality", "Write it as, say, x + y = 1 or x >= 0."
        )
    return found


def _assume(source: Source, scope: Scope) -> None:
    pieces = re.split(r"(?:[,;]|\band\b)(?![^(){}]*[)}])", source) if isinstance(source, str) else [source]
    waiting: list[str] = []
    for piece in pieces:
        if not isinstance(piece, str):
            scope.conditions += [formula.value for formula in read_relations(piece, scope)]
        elif member := _MEMBER.fullmatch(piece.strip()):
            for name in [*waiting, member[1]]:
                variable = declare(name, scope)
                if member[2]:
                    scope.shapes[variable.name] = _shape(member[2], scope)
            waiting = []
        elif re.search(r"[<>=≤≥≠]|\\[lgn]e", piece):
            for name in [*waiting, *re.findall(r"^\s*([A-Za-z]{3,}|e)\s*[<>≤≥≠]", piece)]:
                declare(name, scope)
            order = list(scope.order)
            scope.conditions += [formula.value for formula in read_relations(",".join([*waiting, piece]), scope)]
            scope.order, waiting = order, []
        elif piece.strip():
            waiting.append(piece)
    if waiting:
        raise InputError(f"'{waiting[-1].strip()}' declares nothing", "Write, say, 'a > 0' or 'w in R^d'.")


def _shape(text: str, scope: Scope) -> tuple[sp.Expr, ...]:
    sizes = re.split(r"×|\\times|\*|(?<=\w)\s*x\s*(?=\w)", text.strip().removeprefix("^").strip("(){} "))
    return tuple(Meaning(scope).scalar(parse_tree(size)) for size in sizes)


def _names_in(formula: object) -> set[str]:
    return {s.name for s in getattr(formula, "free_symbols", ()) if s.is_Symbol}


def _adopt(source: object, scope: Scope) -> sp.Basic:
    """A caller's object in our real symbols and exact numbers. Its symbols' signs become conditions."""
    if isinstance(source, Real) and not isinstance(source, sp.Basic | bool):
        if source != source or abs(source) == float("inf"):
            raise InputError(f"{source} is not a finite number")
        return sp.Rational(Fraction(str(source)))
    if isinstance(source, list | tuple):
        return sp.Tuple(*(read(item, scope).value for item in source))
    if isinstance(source, sp.MatrixBase):
        source = sp.ImmutableMatrix(source)
    if not isinstance(source, sp.Basic):
        raise InputError(f"a formula cannot be a {type(source).__name__}", "Give text or a SymPy object.")
    if source.is_Relational:
        return relation(OPS[source.rel_op], _adopt(source.lhs, scope), _adopt(source.rhs, scope))
    if source.has(sp.nan, sp.zoo, sp.I):
        raise InputError(f"{source} is not a real number", "symgd works with real numbers.")
    if unknown := source.atoms(sp.core.function.AppliedUndef):
        raise InputError(f"the function {unknown.pop()} has no formula", "Substitute its formula first.")
    swaps = {number: sp.Rational(Fraction(repr(float(number)))) for number in source.atoms(sp.Float)}
    labels = {base.label for base in source.atoms(sp.IndexedBase)}
    scope.own |= {sp.IndexedBase(base.name, real=True): base for base in source.atoms(sp.IndexedBase)}
    for theirs in sorted((s for s in source.free_symbols - labels if s.is_Symbol and not s.is_Indexed), key=str):
        name = (
            canonical(theirs.name)
            if _WORD.fullmatch(theirs.name) or "{" in theirs.name or "\\" in theirs.name
            else theirs.name
        )
        swaps[theirs] = ours = symbol(name)
        if scope.own.setdefault(ours, theirs) != theirs:
            raise InputError(f"two different symbols are both called {name}", "Use one Symbol for each name.")
        scope.known.add(name)
        scope.declared.add(name)
        signs = {
            ">": theirs.is_positive,
            "<": theirs.is_negative,
            "≥": theirs.is_nonnegative,
            "≤": theirs.is_nonpositive,
        }
        if (op := next((op for op, holds in signs.items() if holds), None)) and relation(
            op, ours
        ) not in scope.conditions:
            scope.conditions.append(relation(op, ours))
    return source.xreplace(swaps).replace(lambda e: e.is_Pow, lambda e: real_power(*e.args))


def _remember_sums(node: Node, reader: Meaning, scope: Scope) -> None:
    """Note each bracketed sum as it was written, so that it keeps its order wherever it appears again."""
    reader.indices = [part.index.name if part.index else "i" for part in walk(node) if isinstance(part, Sum)]
    for part in walk(node):
        if isinstance(part, Add) and 1 < len(part.terms) < 12 and set(part.signs) <= {"+", "-"}:
            if not any(isinstance(inner, Add | Sum) for inner in walk(part.terms)):
                value = reader.value(part)
                if value.is_Add and len(value.args) == len(part.terms):
                    scope.spelled.setdefault(value, part)
