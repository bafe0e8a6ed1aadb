"""Each named mistake is recognised on five generated problems, and never on a random wrong answer.

The wrong answers are made here, with SymPy's own derivatives and with plain arithmetic.
"""

import random

import pytest
import sympy as sp

import symgd

x, y, w, b = sp.symbols("x y w b")
PROBLEMS = 5


def generated(make):
    return [make(random.Random(f"{make.__name__} {seed}")) for seed in range(PROBLEMS)]


def numbers(chance, count):
    return chance.sample(range(2, 10), count)


def typed(*values):
    return f"({', '.join(map(str, values))})" if len(values) > 1 else str(values[0])


# Gradients


def chain(chance):
    p, q = numbers(chance, 2)
    outer, inner = chance.choice([sp.sin, sp.exp, sp.log, lambda u: u**4])(w), p * x**2 + q * y
    slope = outer.diff(w).subs(w, inner)
    return symgd.gradient(outer.subs(w, inner)), typed(slope, slope)


def constant(chance):
    p, q, n = numbers(chance, 3)
    f = (p * x + q * y - 1) ** n
    return symgd.gradient(f), typed(f.diff(x) / n, f.diff(y) / n)


def polynomial(chance):
    p, q, r = numbers(chance, 3)
    return p * x**3 * y - q * x * y**2 + r * y


def sign(chance):
    f = polynomial(chance)
    flipped = chance.choice(f.diff(y).args)
    wrong = chance.choice([(-f.diff(x), -f.diff(y)), (f.diff(x), f.diff(y) - 2 * flipped)])
    return symgd.gradient(f), typed(*wrong)


def swapped(chance):
    f = polynomial(chance)
    return symgd.gradient(f), typed(f.diff(y), f.diff(x))


def product(chance):
    p, q = numbers(chance, 2)
    u, v = x**p, chance.choice([sp.sin, sp.exp, sp.cos])(q * x)
    return symgd.gradient(u * v), typed(chance.choice([u.diff(x) * v.diff(x), u.diff(x) * v, u * v.diff(x)]))


def quotient(chance):
    p, q = numbers(chance, 2)
    u, v = p * x + 1, x**2 + q
    du, dv = u.diff(x), v.diff(x)
    return symgd.gradient(u / v), typed(chance.choice([du / dv, (du * v + u * dv) / v**2, (du * v - u * dv) / v]))


def total(chance):
    (n,) = numbers(chance, 1)
    solution = symgd.gradient(f"1/N sum_{{i=1}}^N (w x_i + b - y_i)^{n}", wrt=["w", "b"])
    term = f"{n} (w x_i + b - y_i)^{n - 1}"
    return solution, f"∂f/∂w = sum_{{i=1}}^N {term} x_i, ∂f/∂b = sum_{{i=1}}^N {term}"


def transpose(chance):
    p, q = numbers(chance, 2)
    where = f"A in R^({chance.choice('mn')}×n), w in R^n"
    solution = symgd.gradient(f"{p} ||A w||^2 + {q} ||w||^2", wrt=["w"], where=where)
    return solution, f"{2 * p} A A w + {2 * q} w"


# Optima


def on_a_circle(chance):
    """p x + q y on a circle through (p, q), where it is largest."""
    p, q = numbers(chance, 2)
    return f"{p} x + {q} y", [f"x^2 + y^2 = {p * p + q * q}"], p, q


def opposite(chance):
    f, circle, p, q = on_a_circle(chance)
    return symgd.minimize(f, circle), chance.choice([typed(p, q), f"x = {p}, y = {q}", f"min = {p * p + q * q}"])


def infeasible(chance):
    f, circle, p, q = on_a_circle(chance)
    return symgd.maximize(f, circle), typed(p + 1, q)


def not_stationary(chance):
    f, circle, p, q = on_a_circle(chance)
    return symgd.maximize(f, circle), typed(q, p)


def multiplier(chance):
    f, circle, p, q = on_a_circle(chance)
    return symgd.maximize(f, circle), f"x = {p}, y = {q}, λ = -1/2"


def two_wells(chance):
    p, q = numbers(chance, 2)
    return symgd.minimize(f"(x^2 - {p * p})^2 + (y - {q})^2"), p, q


def missed(chance):
    solution, p, q = two_wells(chance)
    return solution, typed(p, q)


def extra(chance):
    solution, p, q = two_wells(chance)
    return solution, f"(±{p}, {q}), (0, {q})"


def local(chance):
    near, far = sorted(numbers(chance, 2))
    return symgd.minimize(sp.integrate(sp.expand(12 * (x + near) * x * (x - far)), x)), f"x = {-near}"


def slackness(chance):
    p, q = numbers(chance, 2)
    solution = symgd.minimize(f"(x - {p})^2 + y^2", ["y >= 1", f"x <= {p + q}"])
    return solution, f"x = {p}, y = 1, μ1 = 2, μ2 = {q}"


# Descent


def fitting(chance, **slip):
    """A line fitted by two steps, and where a student who makes the slip ends up."""
    xs, ys, rate = numbers(chance, 4), numbers(chance, 4), chance.choice([0.01, 0.02, 0.005])
    start = {"theta0": 1, "theta1": 2}
    solution = symgd.fit(
        "y = theta0 + theta1 x", {"x": xs, "y": ys}, method="gd", loss="half-mse", start=start, rate=rate, steps=2
    )
    step, (a, c) = slip.get("rate", rate) * slip.get("sign", 1) / slip.get("divisor", len(xs)), start.values()
    for _ in range(2):
        new = a - step * sum(a + c * u - v for u, v in zip(xs, ys, strict=True))
        a = new if slip.get("in_turn") else a
        a, c = new, c - step * sum((a + c * u - v) * u for u, v in zip(xs, ys, strict=True))
    return solution, f"θ₀ = {a:.5f}, θ₁ = {c:.5f}"


def uphill(chance):
    return fitting(chance, sign=-1)


def in_turn(chance):
    return fitting(chance, in_turn=True)


def divisor(chance):
    return fitting(chance, divisor=chance.choice([1, 2, 8]))


def no_rate(chance):
    return fitting(chance, rate=1)


MISTAKES = {
    "chain factor missing": chain,
    "constant factor": constant,
    "sign": sign,
    "components swapped": swapped,
    "product rule": product,
    "quotient rule": quotient,
    "sum for mean": total,
    "missing transpose": transpose,
    "maximum for minimum": opposite,
    "infeasible": infeasible,
    "not stationary": not_stationary,
    "multiplier sign": multiplier,
    "point missed": missed,
    "extra point": extra,
    "local not global": local,
    "slackness violated": slackness,
    "stepped uphill": uphill,
    "not simultaneous": in_turn,
    "wrong divisor": divisor,
    "rate left out": no_rate,
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_recognised(name):
    for solution, answer in generated(MISTAKES[name]):
        verdict = solution.check(answer)
        assert (verdict.status, verdict.mistake) == ("incorrect", name), answer
        assert verdict.message_in("th") != verdict.message


def test_the_same_descent_without_a_slip_is_right():
    for solution, answer in generated(fitting):
        assert solution.check(answer), answer


def assert_plainly_wrong(solution, answer):
    verdict = solution.check(answer)
    assert (verdict.status, verdict.mistake) == ("incorrect", None), answer


@pytest.mark.parametrize("make", [chain, constant, sign, product, quotient])
def test_a_random_wrong_gradient_has_no_name(make):
    chance = random.Random(1)
    for solution, _ in generated(make):
        for _ in range(2):
            noise = chance.randint(11, 99) * x ** chance.randint(0, 3) + chance.randint(11, 99)
            assert_plainly_wrong(solution, typed(*(e * chance.randint(0, 1) + noise for e in solution.answer)))


def test_a_random_wrong_optimum_has_no_name():
    chance = random.Random(2)
    for solution, *_ in generated(two_wells):
        for _ in range(2):
            assert_plainly_wrong(solution, typed(chance.randint(11, 99) / 7, chance.randint(11, 99) / 7))
            assert_plainly_wrong(solution, f"min = {chance.randint(1001, 9999)}/7")


def test_random_wrong_iterates_have_no_name():
    chance = random.Random(3)
    for solution, _ in generated(fitting):
        for _ in range(2):
            assert_plainly_wrong(solution, f"({chance.uniform(0, 3):.2f}, {chance.uniform(0, 3):.2f})")
