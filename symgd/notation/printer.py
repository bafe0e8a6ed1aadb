"""What every printer shares: the walk over a tree, and where brackets are needed."""

from __future__ import annotations

from abc import ABC, abstractmethod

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
    Words,
    bare,
)

BREAK = "\x1f"  # marks a place where a long line may break; it never reaches the reader
CLOSING = {"(": ")", "[": "]", "{": "}", "⟨": "⟩"}


def is_loose(node: Node) -> bool:
    """Whether `node` needs brackets to stand as a factor."""
    return isinstance(node, Add | Rel) or (isinstance(node, Seq) and node.kind not in CLOSING)


def is_open_ended(node: Node) -> bool:
    """Whether `node` would take in a factor written after it, as a sum sign does."""
    if isinstance(node, Mul):
        return is_open_ended(node.factors[-1])
    return isinstance(node, Sum) or (isinstance(node, Diff) and not isinstance(node.body, Name))


def starts_with_digit(node: Node) -> bool:
    match node:
        case Mul((first, *_)) | Pow(first, _) | Div(first, _):
            return starts_with_digit(first)
    return isinstance(node, Num)


class Printer(ABC):
    """A target supplies the spelling of each construct."""

    def show(self, node: Node) -> str:
        match node:
            case Num(text):
                return self.number(text)
            case Name(name):
                return self.name(name)
            case Words(text):
                return self.words(text)
            case Add(signs, terms):
                shown = [self.enclosed(term, is_loose(term)) for term in terms]
                lead = "" if signs[0] == "+" else self.sign(signs[0])
                rest = (f" {BREAK}{self.sign(s)} {term}" for s, term in zip(signs[1:], shown[1:], strict=True))
                return lead + shown[0] + "".join(rest)
            case Mul(factors):
                last = len(factors) - 1
                return self.product(
                    [Group(f) if is_loose(f) or (k < last and is_open_ended(f)) else f for k, f in enumerate(factors)]
                )
            case Div(top, bottom):
                return self.fraction(top, bottom)
            case Pow(base, exponent):
                simple = isinstance(base, Name | Group | Sub | Seq | Grid | Call) or (
                    isinstance(base, Num) and "e" not in base.text
                )
                rooted = isinstance(base, Call) and base.name in ("sqrt", "root", "cbrt", "transpose", "hadamard")
                marks_row = isinstance(exponent, Group) and isinstance(exponent.inner, Name)
                return self.power(
                    base if simple and not rooted else Group(base), exponent if marks_row else bare(exponent)
                )
            case Sub(base, index):
                return self.subscript(base, index)
            case Call("hadamard", args):
                return f" {self.sign('⊙')} ".join(self.enclosed(a, is_loose(a) or isinstance(a, Mul)) for a in args)
            case Call("transpose", (inner,)):
                return self.show(Pow(inner, Name("T")))
            case Call(name, args):
                return self.call(name, args)
            case Group(inner, bracket):
                return self.brackets(bracket, self.show(inner), node)
            case Seq(kind, items):
                joined = self.joiner("or" if kind == "or" else ",").join(map(self.show, items))
                return self.brackets(kind, joined, node) if kind in CLOSING else joined
            case Grid(rows):
                return self.matrix([[self.show(cell).replace(BREAK, "") for cell in row] for row in rows])
            case Rel(ops, sides):
                rest = (f" {BREAK}{self.sign(op)} {self.show(side)}" for op, side in zip(ops, sides[1:], strict=True))
                return self.show(sides[0]) + "".join(rest)
            case Sum(body, index, low, high):
                below = Rel(("=",), (index, low)) if index and low else index
                return self.sum(below, high) + " " + self.enclosed(body, is_loose(body))
            case Diff(body, wrt, partial):
                d = self.sign("∂") if partial else "d"
                top = d if len(wrt) == 1 else self.raised(d, str(len(wrt)))
                counts = {v: wrt.count(v) for v in wrt}
                bottom = [f"{d} {self.show(v if k == 1 else Pow(v, Num(str(k))))}" for v, k in counts.items()]
                if isinstance(body, Name):
                    return self.derivative(f"{top} {self.show(body)}", " ".join(bottom))
                grouped = isinstance(body, Group) or (isinstance(body, Pow) and isinstance(body.base, Group))
                plain = grouped or isinstance(body, Sum | Call)
                return self.derivative(top, " ".join(bottom)) + " " + self.enclosed(body, not plain)
            case Grad(body, wrt):
                sign = self.subscript(Words("∇"), wrt) + " " if wrt else self.words("∇")
                return sign + self.enclosed(body, not isinstance(body, Name | Group | Call))
        raise TypeError(f"not a node: {node!r}")

    def enclosed(self, node: Node, needed: bool) -> str:
        return self.show(Group(node) if needed else node)

    def unbroken(self, node: Node) -> str:
        """`node` without outer brackets, for a place where no line may break."""
        return self.show(bare(node)).replace(BREAK, "")

    @abstractmethod
    def number(self, text: str) -> str: ...
    @abstractmethod
    def name(self, name: str) -> str: ...
    @abstractmethod
    def words(self, text: str) -> str: ...
    @abstractmethod
    def sign(self, sign: str) -> str: ...
    @abstractmethod
    def joiner(self, kind: str) -> str: ...
    @abstractmethod
    def product(self, factors: list[Node]) -> str: ...
    @abstractmethod
    def fraction(self, top: Node, bottom: Node) -> str: ...
    @abstractmethod
    def raised(self, base: str, exponent: str) -> str: ...
    @abstractmethod
    def power(self, base: Node, exponent: Node) -> str: ...
    @abstractmethod
    def subscript(self, base: Node, index: Node) -> str: ...
    @abstractmethod
    def call(self, name: str, args: tuple[Node, ...]) -> str: ...
    @abstractmethod
    def brackets(self, opening: str, inner: str, node: Node) -> str: ...
    @abstractmethod
    def matrix(self, rows: list[list[str]]) -> str: ...
    @abstractmethod
    def sum(self, below: Node | None, above: Node | None) -> str: ...
    @abstractmethod
    def derivative(self, top: str, bottom: str) -> str: ...
