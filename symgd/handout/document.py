"""The document that every writer receives: words in one language, and formulas as trees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from symgd.language.wording import Prose
from symgd.notation.scope import Scope
from symgd.steps import Line
from symgd.steps.figures import Figure


@dataclass(frozen=True)
class Heading:
    text: Prose


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold."""

    lead: Prose
    text: Prose


@dataclass(frozen=True)
class Equations:
    """Lines aligned at their signs."""

    lines: list[Line]


@dataclass(frozen=True)
class Grid:
    header: list[Prose]
    rows: list[list[Prose]]


@dataclass(frozen=True)
class Items:
    items: list[list[Block]]
    numbered: bool


@dataclass(frozen=True)
class Box:
    """The answer."""

    blocks: list[Block]


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: Prose
    scope: Scope
    language: str


Block = Heading | Paragraph | Equations | Grid | Items | Box | Picture


@dataclass(frozen=True)
class Document:
    title: str
    language: str
    blocks: list[Block]
    summaries: list[Mapping[str, Any]]  # each problem's answer, for programs
