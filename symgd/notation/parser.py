"""Tokens to a tree, by precedence. It reads all of the input or refuses it, pointing at the place."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from symgd.errors import Ambiguous, InputError, TooLarge
from symgd.notation import limits
from symgd.notation.alphabet import ACCENTS, subscripted
from symgd.notation.text import to_text
from symgd.notation.tokens import Token, tokenise
from symgd.notation.tree import (
    Add,
    Call,
    Diff,
    Div,
    Grad,
    Grid,
    Group,
    Mul,
    Name,
    Node,
    Num,
    Pow,
    Rel,
    Seq,
    Sub,
    Sum,
    bare,
    negative,
)

RELATIONS = frozenset("=≠<≤>≥≈")
SIGNS = frozenset("+-±∓")
OPENERS = frozenset({"name", "func", "num", "(", "[", "{", "⟨", "frac", "sum", "beginmatrix", "∂", "∇", "∞", *ACCENTS})
CLOSERS = {"(": ")", "[": "]", "{": "}", "set{": "}", "⟨": "⟩", "<": ">"}
INVERSES = {"sin": "asin", "cos": "acos", "tan": "atan", "sinh": "asinh", "cosh": "acosh", "tanh": "atanh"}


def parse_tree(text: str, known: Iterable[str] = (), tight: bool | None = None) -> Node:
    """The tree of `text`. `known` holds the names of the problem, which are read whole.

    1/2x, e^2x and 2e-1 have two readings. They are refused unless `tight` picks one:
    True for 1/(2x), e^(2x) and 0.2, False for (1/2)x, e²x and 2e − 1.
    """
    try:
        return _Parser(text, known, tight).whole()
    except Ambiguous as error:
        first, second = (to_text(parse_tree(text, known, reading)) for reading in (False, True))
        error.hint = f"It could mean {first} or {second}. Add brackets to say which."
        raise


class _Parser:
    def __init__(self, text: str, known: Iterable[str], tight: bool | None) -> None:
        self.text, self.known, self.tight = text, frozenset(known), tight
        self.tokens = tokenise(text, self.known, tight)
        self.position = self.depth = 0
        self.bar = ""  # the bar that would close the innermost open bracket

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.next
        self.position += token.kind != "end"
        return token

    def accept(self, kind: str) -> bool:
        return self.next.kind == kind and bool(self.take())

    def expect(self, kind: str, opener: Token) -> None:
        if not self.accept(kind):
            if self.next.kind == "end":
                raise self.error(f"this '{opener.text.removeprefix('set')}' is never closed", f"Add '{kind}'.", opener)
            raise self.error(f"expected '{kind}' but found '{self.next.text}'", "Check that the brackets match.")

    def error(self, cause: str, hint: str, token: Token | None = None) -> InputError:
        return InputError(cause, hint, self.text, (token or self.next).at)

    def binds_tightly(self) -> bool:
        if self.tight is None:
            raise Ambiguous("this has two readings", "", self.text, self.next.at)
        return self.tight

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > limits.DEPTH:
            raise TooLarge(
                "the formula is nested too deeply", f"The limit is {limits.DEPTH} levels.", self.text, self.next.at
            )

    def whole(self) -> Node:
        if self.next.kind == "end":
            raise self.error("the formula is empty", "Type a formula, such as x^2 + 1.")
        node = self.listing()
        if self.next.kind != "end":
            hint = "It closes nothing." if self.next.kind in CLOSERS.values() else "Is an operator missing?"
            raise self.error(f"unexpected '{self.next.text}'", hint)
        return node

    def listing(self) -> Node:
        return self.joined("or", lambda: self.joined(",", self.relation))

    def joined(self, kind: str, item: Callable[[], Node]) -> Node:
        items = [item()]
        while self.accept(kind) or (kind == "or" and self.accept(";")):
            self.accept(",")  # "1, 2, and 3"
            if kind == "," and self.next.kind == "or":
                break
            items.append(item())
        return items[0] if len(items) == 1 else Seq(kind, tuple(items))

    def relation(self) -> Node:
        ops, sides = [], [self.sum()]
        while self.next.kind in RELATIONS:
            ops.append(self.take().kind)
            sides.append(self.sum())
        return Rel(tuple(ops), tuple(sides)) if ops else sides[0]

    def sum(self) -> Node:
        signs = [self.take().kind if self.next.kind in SIGNS else "+"]
        terms = [self.term()]
        while self.next.kind in SIGNS:
            signs.append(self.take().kind)
            terms.append(self.term())
        return terms[0] if signs == ["+"] else Add(tuple(signs), tuple(terms))

    def starts_factor(self) -> bool:
        kind = self.next.kind
        return (
            kind in OPENERS
            or kind == "ambiguous"
            or (kind in ("|", "‖") and kind != self.bar[:1])
            or (self.bar == "||" and kind == "|" and self.peek().kind != "|")
        )

    def term(self, in_sum: bool = False) -> Node:
        depth, factors = self.depth, [self.signed()]
        while not (in_sum and self.next.kind == "/" and self.peek().kind == "sum"):
            if self.accept("*"):
                factors.append(self.signed())
            elif self.accept("/"):
                self.deeper()
                factors = [Div(_product(factors), self.divisor())]
            elif self.accept("⊙"):
                self.deeper()
                factors = [Call("hadamard", (_product(factors), self.signed()))]
            elif self.starts_factor():
                if self.next.kind == "num" and isinstance(factors[-1], Num):
                    raise self.error("two numbers in a row", "Put an operator between them.")
                factors.append(self.power())
            else:
                break
        self.depth = depth
        return _product(factors)

    def divisor(self) -> Node:
        factors = [self.signed()]
        while self.starts_factor() and not self.next.spaced and self.binds_tightly():
            factors.append(self.power())
        return _product(factors)

    def signed(self) -> Node:
        if self.next.kind not in SIGNS:
            return self.power()
        self.deeper()
        node = Add((self.take().kind,), (self.signed(),))
        self.depth -= 1
        return node

    def power(self) -> Node:
        depth = self.depth
        self.deeper()
        node = self.atom()
        while self.next.kind in ("^", "_"):
            if self.take().kind == "_":
                node = self.subscript(node)
            elif self.next.kind == "top" or (self.next.kind == "{" and self.peek().kind == "top"):
                opener = self.take()
                if opener.kind == "{":
                    self.take()
                    self.expect("}", opener)
                node = Call("transpose", (node,))
            else:
                node = Pow(node, self.exponent(node))
            if self.next.kind in ("^", "_"):
                self.deeper()
        self.depth = depth
        return node

    def exponent(self, base: Node) -> Node:
        if self.next.kind in SIGNS:
            self.deeper()
            return Add((self.take().kind,), (self.exponent(base),))
        braced = self.next.kind in ("{", "(")
        node = self.atom()
        if isinstance(node, Name) and self.next.kind == "_" and not (node.name == "T" and isinstance(base, Name)):
            self.take()
            node = self.subscript(node)
        if self.next.kind == "^" and not (braced and self.text[self.next.at] not in "^*") and not _is_mark(node):
            self.take()
            self.deeper()
            node = Pow(node, self.exponent(node))
        constant = base == Name("e") or isinstance(base, Num)
        while constant and not braced and self.next.kind == "name" and not self.next.spaced:
            if self.next.text == "e" or not self.binds_tightly():
                break
            node = Mul((node, self.power()))
            self.deeper()
        return node

    def subscript(self, base: Node) -> Node:
        if isinstance(base, Pow) and isinstance(base.base, Name | Call):  # x^2_1
            return Pow(self.subscript(base.base), base.exponent)
        if self.next.kind not in ("num", "name", "{", "(", "∞"):
            raise self.error("a subscript is missing after '_'", "Write it as x_1 or x_{i}.")
        index = bare(self.atom())
        if isinstance(base, Name) and isinstance(index, Name | Num):
            return Name(subscripted(base.name, index.name if isinstance(index, Name) else index.text))
        return Sub(base, index)

    def atom(self) -> Node:
        if derivative := self.derivative():
            return derivative
        token = self.take()
        match token.kind:
            case "num":
                return Num(token.text)
            case "name":
                return self.name(token)
            case "func":
                return self.call(token)
            case "(" | "[" | "{" | "set{" | "⟨" | "<":
                return self.brackets(token)
            case "|" | "‖":
                return self.bars(token)
            case "frac":
                return Div(self.argument(), self.argument())
            case "sum":
                return self.big_sum()
            case "∇":
                wrt = bare(self.argument()) if self.accept("_") else None
                return Grad(self.power(), wrt)
            case "beginmatrix":
                return self.matrix(token)
            case "∞":
                return Name("oo")
            case "hat" | "bar" | "tilde" if isinstance(letter := self.argument(), Name):
                return Name(letter.name + token.kind)
            case "ambiguous":
                self.binds_tightly()
            case "end":
                raise self.error("the formula stops short", "Something is missing at the end.", token)
        raise self.error(f"unexpected '{token.text}'", "A number, a name or a bracket belongs here.", token)

    def name(self, token: Token) -> Node:
        if token.text == "sigma" and self.next.kind == "(" and "sigma" not in self.known:
            return self.call(token._replace(text="sigmoid"))
        if token.text == "Delta" and self.next.kind == "name" and "Delta" not in self.known:
            return Name("Δ" + self.take().text)
        return Name(token.text)

    def argument(self) -> Node:
        self.deeper()
        node = self.atom()
        self.depth -= 1
        return node

    def inside(self, read: Callable[[], Node], bar: str = "") -> Node:
        outer, self.bar = self.bar, bar
        node = read()
        self.bar = outer
        return node

    def brackets(self, opener: Token) -> Node:
        kind = opener.kind
        inner = self.inside((lambda: self.joined(",", self.sum)) if kind == "<" else self.listing)
        self.expect(CLOSERS[kind], opener)
        items = inner.items if isinstance(inner, Seq) and inner.kind == "," else (inner,)
        if kind == "[" and (rows := _rows(items)):
            return self.grid(rows, opener)
        if kind in ("set{", "⟨", "<") or len(items) > 1:
            return Seq({"set{": "{", "<": "⟨"}.get(kind, kind), items)
        return inner if kind == "{" else Group(inner, kind)

    def bars(self, opener: Token) -> Node:
        bar = opener.kind
        if bar == "|" and self.next.kind == "|" and not self.next.spaced:
            later = next((k for k in range(self.position + 1, len(self.tokens)) if self.tokens[k].kind == "|"), 0)
            if later and self.tokens[later + 1].kind == "|":  # ||x||, but not ||x| - 1|
                bar += self.take().kind
        inner = self.inside(self.sum, bar)
        for sign in bar:
            self.expect(sign, opener)
        return Call("abs" if bar == "|" else "norm", (inner,))

    def matrix(self, opener: Token) -> Node:
        rows: list[list[Node]] = [[]]
        while self.next.kind not in ("endmatrix", "end"):
            rows[-1].append(self.inside(self.sum))
            if self.accept("row"):
                rows.append([])
            elif not self.accept("&"):
                break
        self.expect("endmatrix", opener)
        return self.grid([tuple(row) for row in rows if row], opener)

    def grid(self, rows: list[tuple[Node, ...]], opener: Token) -> Node:
        if len({len(row) for row in rows}) != 1:
            raise self.error("the rows of this matrix differ in length", "Give every row the same entries.", opener)
        return Grid(tuple(rows))

    def call(self, token: Token) -> Node:
        name, extra, power = token.text, None, None
        if name == "sqrt" and self.next.kind == "[":
            name, extra = "root", bare(self.argument())
        elif name == "log" and self.next.text in ("2", "10") and not self.next.spaced and self.peek().kind == "(":
            extra = Num(self.take().text)
        while self.next.kind in ("^", "_"):
            if self.take().kind == "^":
                power = negative(self.argument()) if self.accept("-") else self.argument()
            elif name == "log":
                extra = bare(self.argument())
            else:
                raise self.error(f"{name} takes no subscript", "Only log does, for its base.", token)
        if power and bare(power) == negative(Num("1")) and name in INVERSES:
            name, power = INVERSES[name], None
        inner = self.operand(token)
        args = inner.items if isinstance(inner, Seq) and inner.kind in ("(", "{", "[") else (inner,)
        node = Call(name, (*args, extra) if extra else args)
        return Pow(node, power) if power else node

    def operand(self, function: Token) -> Node:
        """A function's argument: a bracket, or else the run of simple factors that follows."""
        if self.next.kind in ("(", "{", "[", "set{"):
            return bare(self.argument())
        if not (self.starts_factor() or self.next.kind in ("|", "-")):
            raise self.error(f"{function.text} has no argument", f"Write {function.text}(x).", function)
        factors = [self.signed()]
        while function.text not in ("sqrt", "cbrt") and self.next.kind == "name":
            if self.next.text == "e" and self.peek().kind == "^":
                break
            factors.append(self.power())
        return _product(factors)

    def big_sum(self) -> Node:
        index = low = high = None
        while self.next.kind in ("_", "^"):
            token = self.take()
            match token.kind, bare(self.argument()):
                case "^", limit:
                    high = limit
                case "_", Rel(("=",), (Name() as index, low)):
                    pass
                case "_", Name() as index:
                    pass
                case _:
                    raise self.error("cannot read the limits of this sum", "Write sum_{i=1}^N.", token)
        return Sum(self.term(in_sum=True), index, low, high)

    def derivative(self) -> Node | None:
        """d/dx …, ∂f/∂x, ∂²f/∂x∂y and their \\frac forms, or None with nothing consumed."""
        start = self.position
        opener = self.next.kind
        self.position += {"frac": 2, "(": 1}.get(opener, 0) if self.peek(2).kind != "end" else 0
        sign, body, wrt = self.next.text, None, []
        if sign in ("d", "∂"):
            self.take()
            self.order()
            body = self.variable() if self.next.kind == "name" else None
            if self.accept("}") and self.accept("{") if opener == "frac" else self.accept("/"):
                while (
                    self.next.text == sign
                    and self.peek().kind == "name"
                    and not (wrt and self.next.spaced and sign == "d")
                ):
                    self.take()
                    wrt += [self.variable()] * self.order()
        closed = opener not in ("frac", "(") or self.accept("}" if opener == "frac" else ")")
        if not (wrt and closed):
            self.position = start
            return None
        return Diff(body or self.term(), tuple(wrt), sign == "∂")

    def variable(self) -> Node:
        name = Name(self.take().text)
        return self.subscript(name) if self.accept("_") else name

    def order(self) -> int:
        if not self.accept("^"):
            return 1
        order = self.argument()
        return int(order.text) if isinstance(order, Num) and order.text in "1234" else 0


def _product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Mul(tuple(factors))


def _is_mark(exponent: Node) -> bool:
    """Whether an exponent marks a transpose or a row, as in x^T^2 and x^(i)^2, and so takes no power itself."""
    return exponent == Name("T") or (isinstance(exponent, Group) and exponent.inner in (Name("i"), Name("j")))


def _rows(items: tuple[Node, ...]) -> list[tuple[Node, ...]]:
    """The rows of [[a, b], [c, d]], or nothing if `items` are not all in square brackets."""
    rows = [
        i.items
        if isinstance(i, Seq) and i.kind == "["
        else (i.inner,)
        if isinstance(i, Group) and i.bracket == "["
        else ()
        for i in items
    ]
    return rows if all(rows) else []
