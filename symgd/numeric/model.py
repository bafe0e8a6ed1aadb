"""A model and its loss, read from their formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import sympy as sp

from symgd.errors import InputError, unknown, within
from symgd.notation.adopting import adopt, canonical, our_name
from symgd.notation.alphabet import GREEK
from symgd.notation.functions import sigmoid, softplus
from symgd.notation.meaning import Meaning
from symgd.notation.parser import parse_tree
from symgd.notation.reading import Source, declare, in_natural_order, interpret, open_scope
from symgd.notation.scope import Scope, symbol
from symgd.notation.tree import Name, Node, Rel, bare, names, rewrite
from symgd.notation.written import written
from symgd.numeric.objectives import degree
from symgd.numeric.vectors import Link, Vectors

ETA = symbol("(η)")  # the value of a model's `inner` formula. A Dummy would differ on a cluster's workers
SQUARES = {"mse": sp.S.One, "half-mse": sp.S.Half, "sse": sp.S.One}  # each with its factor
LOSSES = (*SQUARES, "logistic")
PREDICTION = ("yhat", "y_hat", "prediction", "h", "p")  # its names in a loss of the user's
RESIDUAL = ("residual", "r")
_LETTER = re.compile(rf"(?:\\?(?:{'|'.join(GREEK)})|[^\W\d_])(?:_\{{\w+\}}|_?[0-9]+|[₀-₉]+|_[A-Za-z]+)?")


@dataclass(frozen=True)
class Column:
    """The data under one symbol: a column, or one `entry` of a column of vectors."""

    symbol: sp.Symbol
    key: str
    entry: int | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """The loss of one row is `outer` at η = `inner`, in which each product wᵀx is the symbol of its link."""

    scope: Scope
    tree: Rel  # as typed
    sides: tuple[Node, Node]  # the target and the prediction as typed, in single numbers
    target: sp.Expr
    prediction: sp.Expr
    loss: str  # one of LOSSES, or "formula"
    inner: sp.Expr
    outer: sp.Expr
    penalty: sp.Expr
    columns: tuple[Column, ...]
    places: Mapping[sp.Symbol, int]  # of the parameters that are single numbers, in the vector of all of them
    links: tuple[Link, ...]
    layout: Mapping[str, int | slice]  # of every parameter, by name
    is_signed: bool = False  # whether logistic labels are ±1

    @cached_property
    def inputs(self) -> tuple[sp.Symbol, ...]:
        return (*self.places, *(link.symbol for link in self.links))

    @cached_property
    def size(self) -> int:
        return max(at.stop if isinstance(at, slice) else at + 1 for at in self.layout.values())

    @cached_property
    def names(self) -> list[str]:
        """A name for each entry of the vector of parameters."""
        return [
            name if isinstance(at, int) else f"{name}{'_' * name[-1].isdigit()}{j + 1}"
            for name, at in self.layout.items()
            for j in range(1 if isinstance(at, int) else at.stop - at.start)
        ]

    @property
    def row_loss(self) -> sp.Expr:
        return self.outer.xreplace({ETA: self.inner})

    @cached_property
    def is_compilable(self) -> bool:
        return len(self.links) <= 1 and not sp.Tuple(self.inner, self.outer, self.penalty).has(sp.LambertW)

    @cached_property
    def is_linear(self) -> bool:
        return degree(self.inner, frozenset(self.inputs)) <= 1

    @cached_property
    def is_quadratic(self) -> bool:
        weights = {link.squares: link.squares**2 for link in self.links}
        penalty = self.penalty.xreplace(weights)
        return (
            self.is_linear
            and degree(self.outer, frozenset([ETA])) <= 2
            and degree(penalty, frozenset(penalty.free_symbols)) <= 2
            and not any(penalty.has(link.sizes) for link in self.links)
        )


@lru_cache(maxsize=64)
def read_model(
    source: Source,
    widths: tuple[tuple[str, int | None], ...],
    given: tuple[Any, ...],
    loss: Source,
    penalty: Source | None,
    where: tuple[Source, ...],
    spell_out: bool,
    signed: bool = False,
) -> Model:
    """Read `target = prediction` against columns of these `widths`. `given` names the first parameters, in order.

    With `spell_out`, short inner products are written as sums. `signed` says that logistic labels are ±1.
    """
    keys = {_name(key): key for key, _ in widths}
    scope = open_scope([f"{name} in R" for name in _declared(where)], [source], given)
    first = [declare(name, scope).name for name in given]
    if both := set(first) & keys.keys():
        raise InputError(f"start names {both.pop()}, which is a column of the data", "Give the parameter another name.")
    scope.known |= keys.keys()
    scope.declared |= keys.keys()
    with within("model"):
        tree = _equation(source, scope, keys)
        vectors = Vectors({_name(key): width for key, width in widths if width}, tree, keys.keys(), spell_out)
        sides = vectors.in_numbers(tree.sides[0]), vectors.in_numbers(tree.sides[1])
        target, prediction = (_scalar(side, scope) for side in sides)
        data = {symbol(name): Column(symbol(name), key) for name, key in keys.items()}
        data |= {symbol(name): Column(symbol(name), keys[x], j) for name, (x, j) in vectors.entries.items()}
        if target.free_symbols - data.keys() and prediction.free_symbols and prediction.free_symbols <= data.keys():
            target, prediction, sides = prediction, target, sides[::-1]
        _refuse_strangers(target, prediction, data, vectors, keys)
    with within("loss"):
        kind, inner, outer = _loss(loss, target, prediction, scope, set(data), signed)
    with within("penalty"):
        extra = sp.S.Zero if penalty is None else _scalar(vectors.in_numbers(_tree(penalty, scope)), scope)
    used = inner.free_symbols | outer.free_symbols | target.free_symbols
    free = {s.name for s in used - data.keys() - {ETA}} - vectors.stand_ins | vectors.weights.keys()
    if not free:
        raise InputError("the model has no parameter to fit", f"Every name in it is a column: {_listed(keys)}.")
    if strangers := [name for name in first if name not in free]:
        raise InputError(f"start names {strangers[0]}, which is not a parameter", f"They are {_listed(sorted(free))}.")
    rest = sorted(in_natural_order(map(symbol, free - set(first))), key=lambda s: s.name in vectors.weights)
    layout = _layout([*first, *(s.name for s in rest)], vectors.weights)
    places = {symbol(name): at for name, at in layout.items() if isinstance(at, int)} | vectors.places(layout)
    places = dict(sorted(places.items(), key=lambda pair: pair[1]))
    links = vectors.links(layout)
    if loose := extra.free_symbols - places.keys() - {s for link in links for s in (link.squares, link.sizes)}:
        raise InputError(f"the penalty has {loose.pop()}, which is not a parameter", "Write, say, 0.1 ||w||^2.")
    used |= {link.column for link in links}
    scope.variables = tuple(places)
    columns = tuple(column for s, column in data.items() if s in used)
    return Model(
        scope, tree, sides, target, prediction, kind, inner, outer, extra, columns, places, links, layout, signed
    )


def _name(key: Any) -> str:
    """A header as a name. One such as "price ($)" is read whole, as it stands."""
    with suppress(InputError):
        return canonical(str(key))
    return str(key).strip()


def _listed(items: Sequence[str] | Mapping[str, Any]) -> str:
    return ", ".join([*map(str, list(items)[:12]), *"…"[: len(items) > 12]])


def _declared(where: tuple[Source, ...]) -> Iterator[str]:
    """The names that `where` declares. Their shapes come from the data."""
    scope = open_scope(where)
    if scope.conditions:
        raise InputError("fit cannot keep a parameter within bounds", "Here where only declares names: 'slope in R'.")
    return (name for name in scope.declared)


def _tree(source: Source, scope: Scope) -> Node:
    if isinstance(source, str):
        return parse_tree(source, scope.known)
    return written(adopt(source, scope), scope)


def _equation(source: Source, scope: Scope, keys: Mapping[str, str]) -> Rel:
    """The model's equation, in which x_i means the column x."""
    try:
        tree = bare(_tree(source, scope))
    except InputError as error:
        error.hint = f"{error.hint} The columns are {_listed(keys)}.".strip()
        raise
    if not (isinstance(tree, Rel) and tree.ops in (("=",), ("≈",))):
        raise InputError("it is not one equation", f"Write, say, y = a + b x. The columns are {_listed(keys)}.")
    rows = {f"{name}_i": Name(name) for name in keys if f"{name}_i" not in keys}
    return rewrite(tree, lambda node: rows.get(node.name) if isinstance(node, Name) else None)


def _scalar(tree: Node, scope: Scope) -> sp.Expr:
    value = interpret(tree, scope).value
    if not isinstance(value, sp.Expr) or value.is_Matrix or value.has(sp.Sum, sp.Derivative, sp.oo, -sp.oo):
        raise InputError("it must give one number for one row", "Leave out sums: symgd adds up the rows.")
    return value


def _refuse_strangers(
    target: sp.Expr, prediction: sp.Expr, data: Mapping[sp.Symbol, Column], vectors: Vectors, keys: Mapping[str, str]
) -> None:
    """A misspelt column would otherwise be fitted as a parameter."""
    if strangers := in_natural_order(target.free_symbols - data.keys()):
        raise unknown("column", strangers[0].name, list(keys)[:40])
    if not target.free_symbols:
        raise InputError("its left side names no column", f"The columns are {_listed(keys)}.")
    if len(prediction.free_symbols) > 1 and not prediction.free_symbols & data.keys() and not vectors.weights:
        raise InputError("its right side names no column", f"The columns are {_listed(keys)}.")


def _layout(order: list[str], widths: Mapping[str, int]) -> dict[str, int | slice]:
    starts = accumulate((widths.get(name, 1) for name in order), initial=0)
    return {
        name: slice(at, at + widths[name]) if name in widths else at for name, at in zip(order, starts, strict=False)
    }


def _loss(
    loss: Source, target: sp.Expr, prediction: sp.Expr, scope: Scope, columns: set[sp.Symbol], signed: bool
) -> tuple[str, sp.Expr, sp.Expr]:
    """The kind of loss, and its inner and outer formulas."""
    kind = str(loss).strip().lower().replace("_", "-")
    if kind in SQUARES:
        return kind, prediction, SQUARES[kind] * (ETA - target) ** 2
    score = _logit(prediction)
    if kind == "logistic":
        outer = softplus(-target * ETA) if signed else softplus(ETA) - target * ETA
        return kind, prediction if score is None else score, outer
    if kind.replace("-", "").isalpha() and "-" not in kind[:2] and len(kind) > 1:
        raise unknown("loss", str(loss), LOSSES)
    inner, link = (prediction, ETA) if score is None else (score, sigmoid(ETA))
    parameters = prediction.free_symbols - columns
    meanings = {symbol("y"): target} | dict.fromkeys(map(symbol, PREDICTION), link)
    meanings |= dict.fromkeys(map(symbol, RESIDUAL), link - target)
    meanings = {s: value for s, value in meanings.items() if s not in columns | parameters}
    scope.known |= {"prediction", "residual"}
    tree = _tree(loss, scope)
    outer = _stable(Meaning(scope).scalar(tree).xreplace(meanings))
    if outer.has(sp.Sum) or outer.free_symbols - columns - parameters - {ETA} or not outer.has(ETA, *parameters):
        own = ", ".join(name for name in names(tree) if symbol(name) not in {*meanings, *columns, *parameters})
        raise InputError(
            f"it is not the loss of one row{own and f': it has {own}'}",
            "Write it in ŷ (or yhat) and y, or in the residual r: abs(yhat - y). symgd takes the mean.",
        )
    return ("formula", outer.xreplace({ETA: inner}), ETA) if outer.has(*parameters) else ("formula", inner, outer)


def _exponent(e: sp.Expr) -> sp.Expr | None:
    """z, if e is 1 + eᶻ."""
    return (e - 1).exp if isinstance(e - 1, sp.exp) else None


def _logit(e: sp.Expr) -> sp.Expr | None:
    """z, if e is σ(z) however it is written."""
    if isinstance(e, sigmoid):
        return e.args[0]
    top, bottom = e.as_numer_denom() if not e.is_Add else (e, e)
    z = _exponent(bottom)
    return None if z is None else -z if top == 1 else z if top == sp.exp(z) else None


def _stable(e: sp.Expr) -> sp.Expr:
    """Logarithms of sigmoids as softplus, which does not overflow."""

    def logarithm(u: sp.Expr) -> sp.Expr:
        if isinstance(u, sigmoid):
            return -softplus(-u.args[0])
        if isinstance(1 - u, sigmoid):
            return -softplus((1 - u).args[0])
        return sp.log(u) if (z := _exponent(u)) is None else softplus(z)

    return e.replace(sp.log, logarithm)


@lru_cache(maxsize=64)
def typed_names(source: Source, model: Model, given: tuple[Any, ...]) -> list[Any]:
    """Each parameter as the caller spelt it, in the order of the layout."""
    if isinstance(source, str):
        spelt: dict[str, Any] = {_name(text): text for text in reversed(_LETTER.findall(source))}
    else:
        spelt = {our_name(s): s for s in source.free_symbols}  # type: ignore[union-attr]
    return [*given, *(spelt.get(name, name) for name in list(model.layout)[len(given) :])]
