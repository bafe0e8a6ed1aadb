import pytest

import symgd


def test_momentum_as_in_the_lesson():
    solution = symgd.unroll("V_t = gamma V_{t-1} + b_t", first="V_1 = b_1", steps=3, at={"gamma": 0.5})
    assert "V₃ = γ²b₁ + γb₂ + b₃" in str(solution) and "0.25b₁ + 0.5b₂ + b₃" in str(solution)
    assert solution.answer == symgd.parse("b_1/4 + b_2/2 + b_3")


@pytest.mark.parametrize(
    ("rule", "first", "steps", "expected"),
    [
        ("F_n = F_{n-1} + F_{n-2}", ["F_0 = 0", "F_1 = 1"], 20, "6765"),
        ("x_t = t x_{t-1}", "x_0 = 1", 5, "120"),
        ("x_{k+1} = x_k - 2 eta x_k", "x_0 = a", 4, "a (1 - 2 eta)^4"),
    ],
)
def test_recurrences_with_known_terms(rule, first, steps, expected):
    assert symgd.unroll(rule, first=first, steps=steps).answer == symgd.parse(expected).expand()


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ("x_t = x_t + 1", {}, "needs x₁"),
        ("x_t = x_{t-1} + x_{t-2}", {}, "index -1"),
        ("x_t = 1/(x_{t-1} - 1)", {}, "divides by zero"),
        ("x_t = x_{t-1}^2 + c", {"steps": 30}, "too long"),
        ("x_t = a x_{t-1}", {"steps": 1000}, "limit is 50"),
        ("x_t = a x_{t-1}", {"at": {"b": 1}}, "unknown letter 'b'"),
    ],
)
def test_bad_recurrences_are_refused(rule, options, message):
    with pytest.raises(symgd.InputError, match=message):
        symgd.unroll(rule, first="x_0 = 2", **options)
