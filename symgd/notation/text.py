"""Trees as readable Unicode text, which the parser reads back."""

from __future__ import annotations

import re

from symgd.notation.alphabet import ACCENTS, FUNCTIONS, GREEK, SUBSCRIPTS, SUPERSCRIPTS, parts
from symgd.notation.printer import BREAK, CLOSING, Printer, is_loose, is_open_ended, starts_with_digit
from symgd.notation.tree import Call, Diff, Div, Group, Mul, Name, Node, Num, Pow, bare

_WORDS = {*GREEK, *FUNCTIONS, "or", "oo"}


def to_text(node: Node) -> str:
    return Text().show(node).replace(BREAK, "")


def _script(text: str, small: dict[str, str], sign: str, brackets: str) -> str:
    plain = text.replace("−", "-").replace(" ", "")
    if all(c in small for c in plain):
        return "".join(small[c] for c in plain)
    return sign + (text if len(text) == 1 else brackets[0] + text + brackets[1])


class Text(Printer):
    def number(self, text: str) -> str:
        return text

    def name(self, name: str) -> str:
        if not (split := parts(name)):
            return "∞" if name == "oo" else name
        delta, base, accent, index = split
        lowered = _script(index, SUBSCRIPTS, "_", "{}") if len(index) == 1 or index.isdigit() else f"_{{{index}}}"
        return (
            delta + GREEK.get(base, base).replace("Σ", "Sigma") + ACCENTS.get(accent, "") + (lowered if index else "")
        )

    def words(self, text: str) -> str:
        return text

    def sign(self, sign: str) -> str:
        return "−" if sign == "-" else sign

    def joiner(self, kind: str) -> str:
        return f", {BREAK}" if kind == "," else f" {BREAK}or "

    def product(self, factors: list[Node]) -> str:
        shown = ""
        for k, factor in enumerate(factors):
            part = self.enclosed(factor, isinstance(factor, Div))
            if k and starts_with_digit(factor) and not isinstance(factor, Div):
                shown += "·"
            elif k and _would_fuse(shown, part, factors[k - 1], factor):
                shown += " "
            shown += part
        return shown

    def fraction(self, top: Node, bottom: Node) -> str:
        above = self.enclosed(top, is_loose(top) or isinstance(top, Div | Diff) or is_open_ended(top))
        below = self.enclosed(bottom, is_loose(bottom) or isinstance(bottom, Mul | Div | Diff) or is_open_ended(bottom))
        return f"{above}/{below}"

    def raised(self, base: str, exponent: str) -> str:
        if base == "e" and not exponent.isdigit():
            return f"e^{exponent}" if len(exponent) == 1 else f"e^({exponent})"
        return base + _script(exponent, SUPERSCRIPTS, "^", "()")

    def power(self, base: Node, exponent: Node) -> str:
        return self.raised(self.show(base), self.show(exponent).replace(BREAK, ""))

    def subscript(self, base: Node, index: Node) -> str:
        return self.show(base) + _script(self.unbroken(index), SUBSCRIPTS, "_", "{}")

    def call(self, name: str, args: tuple[Node, ...]) -> str:
        inner = bare(args[0])
        match name, args:
            case "abs", (_,):
                shown = self.show(inner)
                return f"abs({shown})" if "|" in shown else f"|{shown}|"
            case "norm", (_,):
                return f"‖{self.show(inner)}‖"
            case (("sqrt" | "cbrt"), (_,)):
                return ("√" if name == "sqrt" else "∛") + self.enclosed(inner, not isinstance(inner, Num | Name))
            case "root", (_, index):
                return self.show(Pow(inner, Div(Num("1"), index)))
            case "log", (_, base):
                return f"{self.subscript(Name('log'), base)}({self.show(inner)})"
        return f"{'σ' if name == 'sigmoid' else name}({', '.join(self.show(bare(a)) for a in args)})"

    def brackets(self, opening: str, inner: str, node: Node) -> str:
        return opening + inner + CLOSING[opening]

    def matrix(self, rows: list[list[str]]) -> str:
        if len(rows) > 1 and len(rows[0]) == 1:
            return "(" + self.joiner(",").join(row[0] for row in rows) + ")"
        return "[" + self.joiner(",").join("[" + ", ".join(row) + "]" for row in rows) + "]"

    def sum(self, below: Node | None, above: Node | None) -> str:
        low = _script(self.unbroken(below), SUBSCRIPTS, "_", "{}") if below else ""
        return "Σ" + low + (_script(self.unbroken(above), SUPERSCRIPTS, "^", "{}") if above else "")

    def derivative(self, top: str, bottom: str) -> str:
        return f"{top}/{bottom}".replace(" ", "")


def _would_fuse(left: str, right: str, before: Node, after: Node) -> bool:
    """Whether two factors need a space between them, to be read as two."""
    if isinstance(before, Diff) or is_open_ended(after) or isinstance(after, Diff):
        return True
    if re.search(r"[\^_].$", left[-2:]) or (isinstance(before, Call) and before.name in ("sqrt", "cbrt")):
        return True
    if isinstance(after, Group):
        return left[-1] == "σ"
    tail, head = re.split(r"[^A-Za-z\u0e00-\u0e7f]", left)[-1], re.split(r"[^A-Za-z\u0e00-\u0e7f]", right)[0]
    run = tail + head
    if len(head) > 1 or len(tail) > 3 or (head == "e" and left[-1].isdigit() and right[1:2] != "^") or left[-1] == "Δ":
        return True
    return bool(tail and head) and (run in _WORDS or (len(run) > 2 and not set(run) <= set("abcxyzuvw")))
