import numpy as np

import symgd


def test_single_precision_is_read_to_the_digits_that_it_holds():
    assert symgd.check(np.float32(0.1), "0.1")
    assert symgd.check(np.array([1 / 3, 2], "float32"), "(1/3, 2)")
    assert symgd.check(np.float32(0.3334), "1/3").status == "incorrect"


def test_a_size_that_neither_side_settles_is_the_same_in_both():
    assert symgd.check("𝟏𝟏ᵀ X", "𝟏(𝟏^T X)", where="X in R^(n×d)")
    assert symgd.check("2 𝟏𝟏ᵀ X", "𝟏(𝟏^T X)", where="X in R^(n×d)").status == "incorrect"
