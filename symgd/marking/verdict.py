"""The outcome of marking one answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from symgd.language import Phrase

Status = Literal["correct", "incorrect", "unreadable", "review"]


@dataclass(frozen=True)
class Verdict:
    """True only when correct. `feedback` is the message, ready to be put in any language."""

    status: Status
    feedback: Phrase
    read_as: str = ""
    witness: Mapping[sp.Basic, sp.Expr] | None = None
    mistake: str | None = None
    line: int | None = None

    @property
    def message(self) -> str:
        return str(self.feedback)

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __str__(self) -> str:
        return self.message
