"""Trees as LaTeX, in the subset that TeX, latex2mathml and pandoc all read."""

from __future__ import annotations

import re

from symgd.notation.alphabet import GREEK, parts
from symgd.notation.printer import BREAK, CLOSING, Printer, starts_with_digit
from symgd.notation.tree import Call, Diff, Div, Grid, Group, Name, Node, Num, Pow, Sum, bare, walk

SIGNS = {
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "±": r"\pm ",
    "∓": r"\mp ",
    "←": r"\leftarrow",
    "→": r"\to",
    "⇒": r"\;\Rightarrow\;",
    "∈": r"\in",
    "∂": r"\partial",
    "⊙": r"\odot",
}
WORDS = {"∇": r"\nabla ", "…": r"\cdots"}
BRACKETS = {"{": r"\{", "}": r"\}", "⟨": r"\langle ", "⟩": r"\rangle ", "‖": r"\|"}
FUNCTIONS = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "LambertW": "W", "relu": "ReLU"}
LONG = 60  # characters of LaTeX between brackets, past which a line may break inside them


def to_latex(node: Node) -> str:
    return Latex().show(node).replace(BREAK, "")


def _escaped(text: str) -> str:
    return re.sub(r"[#$%&_{}]", r"\\\g<0>", re.sub(r"[\\^~]", " ", text))


class Latex(Printer):
    def number(self, text: str) -> str:
        digits, _, exponent = text.partition("e")
        return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits

    def name(self, name: str) -> str:
        if not (split := parts(name)):
            return r"\infty " if name == "oo" else self.words(name)
        delta, base, accent, index = split
        letter = rf"\{base} " if base in GREEK else base
        letter = rf"\{accent}{{{letter}}}" if accent else letter
        lowered = rf"\{index}" if index in GREEK else self.words(index) if len(index) > 2 and index.isalpha() else index
        return (r"\Delta " if delta else "") + letter + (f"_{{{lowered}}}" if index else "")

    def words(self, text: str) -> str:
        return WORDS.get(text) or rf"\text{{{_escaped(text)}}}"

    def sign(self, sign: str) -> str:
        return SIGNS.get(sign, sign)

    def joiner(self, kind: str) -> str:
        return rf",\; {BREAK}" if kind == "," else rf"\;{BREAK}\text{{or}}\; "

    def product(self, factors: list[Node]) -> str:
        shown = self.show(factors[0])
        for before, factor in zip(factors, factors[1:], strict=False):
            spaced = any(_is_word(f) for f in (before, factor))
            dotted = starts_with_digit(factor) or (isinstance(factor, Div) and isinstance(before, Num))
            gap = BREAK if isinstance(factor, Group | Sum | Diff) and not isinstance(before, Num | Div) else ""
            shown += (r" \cdot " if dotted else r"\, " if spaced else " ") + gap + self.show(factor)
        return shown

    def fraction(self, top: Node, bottom: Node) -> str:
        return rf"\frac{{{self.unbroken(top)}}}{{{self.unbroken(bottom)}}}"

    def raised(self, base: str, exponent: str) -> str:
        return f"{base}^{{{exponent}}}"

    def power(self, base: Node, exponent: Node) -> str:
        if isinstance(exponent, Div) and isinstance(exponent.top, Num | Name) and isinstance(exponent.bottom, Num):
            return self.raised(self.show(base), f"{self.show(exponent.top)}/{self.show(exponent.bottom)}")
        return self.raised(
            self.show(base), r"\top" if exponent == Name("T") else self.show(exponent).replace(BREAK, "")
        )

    def subscript(self, base: Node, index: Node) -> str:
        return f"{self.show(base)}_{{{self.unbroken(index)}}}"

    def call(self, name: str, args: tuple[Node, ...]) -> str:
        inner = bare(args[0])
        match name, args:
            case (("abs" | "norm"), (_,)):
                bar = "|" if name == "abs" else r"\|"
                return rf"\left{bar}{self.unbroken(inner)}\right{bar}"
            case "sqrt", (_,):
                return rf"\sqrt{{{self.unbroken(inner)}}}"
            case ("cbrt", (_,)) | ("root", (_, _)):
                return rf"\sqrt[{self.unbroken(args[1]) if args[1:] else 3}]{{{self.unbroken(inner)}}}"
            case "log", (_, base):
                return rf"\log_{{{self.unbroken(base)}}}{self.show(Group(inner))}"
        head = r"\sigma " if name == "sigmoid" else rf"\operatorname{{{FUNCTIONS.get(name, name)}}}"
        return head + self.brackets("(", ", ".join(self.show(bare(a)) for a in args), Call(name, args))

    def brackets(self, opening: str, inner: str, node: Node) -> str:
        left, right = (BRACKETS.get(b, b) for b in (opening, CLOSING[opening]))
        tall = any(isinstance(part, Div | Sum | Diff | Grid) for part in walk(node))
        if len(inner) > LONG:
            return rf"\Bigl{left}{inner}\Bigr{right}" if tall else left + inner + right
        inner = inner.replace(BREAK, "")
        return rf"\left{left}{inner}\right{right}" if tall else left + inner + right

    def matrix(self, rows: list[list[str]]) -> str:
        return r"\begin{pmatrix}" + r" \\ ".join(" & ".join(row) for row in rows) + r"\end{pmatrix}"

    def sum(self, below: Node | None, above: Node | None) -> str:
        low = f"_{{{self.unbroken(below)}}}" if below else ""
        return r"\sum" + low + (f"^{{{self.unbroken(above)}}}" if above else "")

    def derivative(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"


def _is_word(node: Node) -> bool:
    """Whether `node` is set in upright letters, and so needs space around it."""
    node = node.base if isinstance(node, Pow) else node
    if isinstance(node, Call):
        return node.name not in ("sqrt", "root", "cbrt", "abs", "norm", "transpose")
    return isinstance(node, Name) and not parts(node.name)
