"""The functions of the notation: the real ones that SymPy lacks, their domains, and the limits on powers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from symgd.notation import limits

HUGE_EXPONENT = 10**6  # beyond which SymPy may hang on a constant power that is not rational


class RealFunction(sp.Function):
    """A real function defined by a formula in SymPy's own."""

    is_real = True

    def definition(self) -> sp.Expr:
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return self.definition()._eval_evalf(prec) if self.is_number else None

    def _eval_rewrite(self, rule: Any, args: Any, **hints: Any) -> sp.Expr | None:
        return self.func(*args, evaluate=False).definition() if rule is sp.exp else None


class sigmoid(RealFunction):
    """σ(z) = 1/(1 + e⁻ᶻ), with σ′ = σ(1 − σ)."""

    is_positive = True

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return sp.S.Half if z == 0 else None

    def definition(self) -> sp.Expr:
        return 1 / (1 + sp.exp(-self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (1 - self)

    @staticmethod
    def _imp_(z: Any) -> Any:
        from scipy.special import expit

        return expit(z)


class softplus(RealFunction):
    """log(1 + eᶻ), whose derivative is σ(z)."""

    is_positive = True

    def definition(self) -> sp.Expr:
        return sp.log(1 + sp.exp(self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sigmoid(self.args[0])

    @staticmethod
    def _imp_(z: Any) -> Any:
        import numpy as np

        return np.logaddexp(0, z)


class odd_root(RealFunction):
    """The real n-th root for odd n. SymPy's own power is complex below zero."""

    @classmethod
    def eval(cls, u: sp.Expr, n: sp.Integer) -> sp.Expr | None:
        if u.is_nonnegative:
            return u ** (1 / n)
        return -((-u) ** (1 / n)) if u.is_nonpositive else None

    def definition(self) -> sp.Expr:
        u, n = self.args
        return sp.sign(u) * abs(u) ** (1 / n)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self ** (1 - self.args[1]) / self.args[1]

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        u, n = self.args
        return u ** (exponent / n) if (exponent / n).is_Integer else None

    @staticmethod
    def _imp_(u: Any, n: int) -> Any:
        import numpy as np

        return np.sign(u) * np.abs(u) ** (1 / n)


class huge_power(RealFunction):
    """A power too large to work out exactly. It can still be compared by size."""

    def definition(self) -> sp.Expr:
        return sp.Pow(*self.args, evaluate=False)

    def _eval_evalf(self, prec: int) -> None:
        return None


def real_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """base^exponent, in which odd roots of negative numbers are real."""
    if exponent.is_Rational and exponent.q % 2 and exponent.q > 1:
        return odd_root(base, exponent.q) ** exponent.p
    return base**exponent


def is_huge(base: sp.Expr, exponent: sp.Expr) -> bool:
    size = abs(exponent.as_coeff_Add()[0]) if not exponent.is_infinite else sp.S.Zero
    if size <= 1 or base in (0, 1, -1):
        return exponent.is_Rational and exponent.q > limits.EXPONENT**2 and base.is_Rational
    if size > limits.EXPONENT:
        return True
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(base))
    return any(
        e.is_Rational
        and abs(e) * size * (math.log10(max(abs(b.p), b.q)) / limits.DIGITS if b.is_Rational else 1 / limits.EXPONENT)
        > 1
        for b, e in factors
    )


def is_huge_constant(exponent: sp.Expr) -> bool:
    if exponent.is_Rational or not exponent.is_number or exponent.is_infinite:
        return exponent.is_Rational and abs(exponent) > HUGE_EXPONENT
    return exponent.has(huge_power) or (size := abs(exponent.evalf(5))).is_Float and bool(size > HUGE_EXPONENT)


_SYMPYS = "sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asinh acosh atanh exp log sign LambertW"
FUNCTIONS: dict[str, Callable[[sp.Expr], sp.Expr]] = {name: getattr(sp, name) for name in _SYMPYS.split()} | {
    "ln": sp.log,
    "abs": sp.Abs,
    "sigmoid": sigmoid,
    "softplus": softplus,
    "relu": lambda u: sp.Max(u, 0),
}
DOMAINS: dict[str, Callable[[sp.Expr], list[tuple[str, sp.Expr]]]] = {
    **dict.fromkeys(("tan", "sec"), lambda u: [("≠", sp.cos(u))]),
    **dict.fromkeys(("cot", "csc"), lambda u: [("≠", sp.sin(u))]),
    **dict.fromkeys(("coth", "csch"), lambda u: [("≠", u)]),
    **dict.fromkeys(("asin", "acos"), lambda u: [("≥", 1 + u), ("≥", 1 - u)]),
    "atanh": lambda u: [(">", 1 + u), (">", 1 - u)],
    "acosh": lambda u: [("≥", u - 1)],
    "LambertW": lambda u: [("≥", u + 1 / sp.E)],
}
