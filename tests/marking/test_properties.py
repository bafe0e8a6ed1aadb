"""Seeded properties. The oracle is Python's own arithmetic on the same random formula."""

import math
import random
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

import pytest
import sympy as sp

import symgd

x, y, w = SYMBOLS = sp.symbols("x y w", real=True)
WRAPS = (
    sp.sin,
    sp.cos,
    sp.exp,
    sp.tanh,
    sp.Abs,
    lambda u: sp.log(1 + u**2),
    lambda u: sp.sqrt(2 + u**2),
    lambda u: u**2,
)
REWRITES = (
    sp.expand,
    sp.together,
    sp.expand_trig,
    sp.factor_terms,
    lambda e: e.replace(sp.tanh, lambda u: 1 - 2 / (sp.exp(2 * u) + 1)),
    lambda e: e.replace(sp.sin, lambda u: 2 * sp.sin(u / 2) * sp.cos(u / 2)),
    lambda e: sp.expand((e + x) ** 2 - e**2 - x**2) / (2 * x),
)
SEEDS = range(60)


def formula(chance, depth=3):
    if depth == 0:
        return chance.choice(SYMBOLS) * sp.Rational(chance.choice((1, 1, 2, -3, 5)), chance.choice((1, 1, 2, 3)))
    a, b = formula(chance, depth - 1), formula(chance, chance.randrange(depth))
    wrapped = chance.choice(WRAPS)(b)
    return chance.choice((a + b, a - wrapped, a * wrapped, a * (b + 1), a / (1 + b**2), a + chance.randint(1, 9)))


def typed(e, chance):
    return chance.choice((str(e), str(e).replace("**", "^"), sp.latex(e)))


def changed(e, chance):
    part = chance.choice([p for p in sp.preorder_traversal(e) if p.free_symbols])
    return e.xreplace({part: chance.choice((-part, 2 * part, part + 1, part + sp.Rational(1, 10**6), abs(part)))})


def gap(a, b, point):
    return abs((a - b).evalf(60, subs=point, maxn=500))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_true_rewrite_is_accepted(seed):
    chance = random.Random(seed)
    key = formula(chance)
    answer = chance.choice(REWRITES)(chance.choice(REWRITES[:-1])(key))
    assert symgd.check(typed(answer, chance), typed(key, chance))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_small_change_is_caught_with_a_true_witness(seed):
    chance = random.Random(seed)
    key = formula(chance)
    answer = changed(key, chance)
    verdict = symgd.check(typed(answer, chance), typed(key, chance))
    if verdict:
        points = ({s: sp.Rational(chance.randint(-999, 999), 211) for s in SYMBOLS} for _ in range(30))
        assert all(gap(answer, key, point) < 1e-40 for point in points)
    else:
        assert verdict.status == "incorrect" and gap(answer, key, dict.fromkeys(SYMBOLS, 1) | verdict.witness) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_right_rounding_is_accepted(seed):
    chance = random.Random(seed)
    n, power, digits = chance.choice((2, 3, 5, 7, 11)), chance.randint(-4, 1), chance.randint(3, 9)
    key, value = f"sqrt({n}) * 10^({power})", Decimal(n).sqrt().scaleb(power)
    rounded, cut = (Context(digits, rule).plus(value) for rule in (ROUND_HALF_UP, ROUND_DOWN))
    assert symgd.check(f"{rounded:f}", key) and symgd.check(f"{rounded:f}x + 1", f"1 + x {key}")
    assert bool(symgd.check(f"{cut:f}", key)) == (cut == rounded)
    assert symgd.check(f"{rounded.next_plus(Context(digits)):f}x", f"x {key}").status == "incorrect"


@pytest.mark.parametrize("seed", range(20))
def test_working_is_wrong_at_the_line_that_was_spoiled(seed):
    chance = random.Random(seed)
    (p, q), k = chance.sample([n for n in range(-9, 10) if n], 2), chance.randint(2, 5)

    def lines(q):
        factors = f"(x - ({p}))(x - ({q}))"
        return [
            f"{k}x^2 = {k * (p + q)}x - ({k * p * q})",
            f"{k}{factors} = 0",
            f"{factors} = 0",
            f"x = {p} or x = {q}",
        ]

    right, wrong, spoiled = lines(q), lines(q + int(math.copysign(20, q))), chance.randint(2, 4)
    assert symgd.check_working(right)
    verdict = symgd.check_working(right[: spoiled - 1] + wrong[spoiled - 1 :])
    assert (verdict.line, verdict.follows_through) == (spoiled, spoiled < 4 or None)
