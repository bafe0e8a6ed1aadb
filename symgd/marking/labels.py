"""Answers as people label them: `x = 1, y = 2 or x = 3, y = 4`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, product

from symgd.errors import TooLarge
from symgd.notation import limits
from symgd.notation.tree import Add, Diff, Grad, Group, Mul, Name, Node, Pow, Rel, Seq, Sub, bare


@dataclass(frozen=True)
class Item:
    label: Node | None
    value: Node

    @property
    def name(self) -> str:
        return self.label.name if isinstance(self.label, Name) else ""


def is_label(node: Node) -> bool:
    """Whether `node` can name a value: x, θ^(1), f(1, 2), ∂L/∂w, ∇f(x) or (x, y)."""
    match node:
        case Name(name):
            return name not in ("e", "pi", "oo")
        case Sub(Name()) | Pow(Name(), Group()) | Diff() | Grad():
            return True
        case Mul((head, Group() | Seq("("))):
            return is_label(head)
        case Seq("(" | "[" | "⟨", members):
            return all(map(is_label, members))
    return False


def items(tree: Node) -> list[list[Item]]:
    """The alternatives in an answer. One ends at `or`, or where a label comes round again."""
    return list(_alternatives(bare(tree), None))


def combined(options: list[list[list[Item]]]) -> Iterator[list[Item]]:
    """Every way to take one option from each list."""
    ways = list(islice(product(*options), limits.CASES + 1))
    if len(ways) > limits.CASES:
        raise TooLarge("the answer has too many alternatives", f"The limit is {limits.CASES}.")
    return (list(chain.from_iterable(way)) for way in ways)


def _alternatives(tree: Node, label: Node | None) -> Iterator[list[Item]]:
    """A bare value takes the label before it, as in `x = 1 or −1`."""
    if isinstance(tree, Seq) and tree.kind == "or":
        for part in tree.items:
            for group in _alternatives(bare(part), label):
                label = group[-1].label if len(group) == 1 else None
                yield group
    elif isinstance(tree, Seq) and (tree.kind == "," or (tree.kind == "{" and _has_relation(tree))):
        yield from _listing(tree.items, label)
    else:
        yield _labelled(tree, label)


def _has_relation(tree: Seq) -> bool:
    return any(isinstance(item, Rel) for item in tree.items)


def _listing(parts: tuple[Node, ...], label: Node | None) -> Iterator[list[Item]]:
    pieces = []  # the options that each part offers
    for part in parts:
        pieces.append(list(_alternatives(bare(part), label)))
        label = last[0].label if len(last := pieces[-1][-1]) == 1 else None
    current: list[list[list[Item]]] = []
    seen: set[Node] = set()
    for labels, run in groupby(pieces, key=lambda options: {item.label for item in options[0] if item.label}):
        if labels & seen:
            yield from combined(current)
            current, seen = [], set()
        seen |= labels
        current += [list(chain.from_iterable(run))] if labels else run
    yield from combined(current)


def _labelled(tree: Node, inherited: Node | None) -> list[Item]:
    if not isinstance(tree, Rel):
        return [Item(inherited, tree)]
    if set(tree.ops) - {"=", "≈"}:
        return [Item(None, tree)]
    count = next((k for k, side in enumerate(tree.sides[:-1]) if not is_label(side)), len(tree.ops))
    exact = next((k for k in range(count, len(tree.ops)) if tree.ops[k] == "≈"), len(tree.ops))
    if not count:
        return [Item(inherited, tree.sides[0]) if exact == 0 else Item(None, tree)]
    value = tree.sides[exact]
    return [item for label in tree.sides[:count] for item in _spread(label, value)]


def _spread(label: Node, value: Node) -> list[Item]:
    """(x, y) = (1, 2) as two items, and likewise (x, y) = ±(1, 2)."""
    match label, value:
        case Seq(_, labels), Seq("(" | "[" | "⟨", values) if len(labels) == len(values):
            return list(map(Item, labels, values))
        case Seq(_, labels), Add((sign,), (Seq("(" | "[" | "⟨", values),)) if len(labels) == len(values):
            return [Item(name, Add((sign,), (v,))) for name, v in zip(labels, values, strict=True)]
    return [Item(label, value)]
