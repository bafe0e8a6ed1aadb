"""Derived formulas as a NumPy function, and as its source."""

from __future__ import annotations

import ast
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import Any

import numpy as np
import sympy as sp

from symgd.errors import InputError, unknown
from symgd.notation import arrays as own
from symgd.notation.arrays import outermost, shape
from symgd.notation.scope import Scope
from symgd.notation.unknowns import sizes_in
from symgd.numeric.stable import stabilised
from symgd.numeric.translate import Translator

Extent = tuple[tuple[sp.Expr, sp.Expr | None], ...]  # the first and last index along each axis, the last if it is known
TEMPORARY = re.compile(r"\b_\d+_\b")
LONGEST = 200  # characters of a piece of source that is written in place


def argument_name(name: str) -> str:
    """w0, x_i, lambda_: a name as Python can spell it."""
    name = unicodedata.normalize("NFKC", name.replace("Δ", "Delta_"))
    name = "".join(c if f"a{c}".isidentifier() else "_" for c in name)
    name = name if name.isidentifier() else f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name in ("np", "special", "float") else name


@dataclass(frozen=True)
class Program:
    """The source of a function, with what a call needs to check its arguments. Names are the arguments' own."""

    name: str
    source: str
    needed: tuple[str, ...]
    accepted: frozenset[str]
    whole_numbers: frozenset[str]
    lengths: Mapping[str, tuple[sp.Expr | None, ...]]  # of each array
    like: tuple[str, ...]  # for each result, the variable whose shape it takes

    def function(self) -> Callable[..., Any]:
        namespace: dict[str, Any] = {}
        exec(self.source, namespace)

        def function(**values: Any) -> Any:
            found = namespace[self.name](**self.arguments(values))
            if not isinstance(found, tuple):
                return found
            shapes = (np.shape(values.get(name, result)) for name, result in zip(self.like, found, strict=True))
            return tuple(
                np.reshape(x, size) if np.ndim(x) and np.prod(size) == x.size else x
                for x, size in zip(found, shapes, strict=True)
            )

        function.source = self.source  # type: ignore[attr-defined]
        return function

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values that the source takes, as arrays whose shapes are known to fit."""
        if strangers := values.keys() - self.accepted:
            raise unknown("argument", min(strangers), sorted(self.accepted))
        if missing := [name for name in self.needed if name not in values]:
            raise InputError(f"the function needs a value for {', '.join(missing)}")
        found = {
            name: self.converted(name, values[name])
            for name in values
            if name in self.needed or name in self.whole_numbers
        }
        sizes = {name: (value, f"{name} is {value}") for name, value in found.items() if name in self.whole_numbers}
        for name in (name for name in self.needed if name in self.lengths):
            for n, length in zip(self.lengths[name], found[name].shape, strict=True):
                said = f"{name} has the shape {found[name].shape}"
                expected, other = (
                    (n, f"it should have {n} entries that way")
                    if n and n.is_Integer
                    else sizes.setdefault(str(n or said), (length, said))
                )
                if length != expected:
                    raise InputError(f"{said}, but {other}", f"The size {n} must be the same throughout.")
        return {name: found[name] for name in self.needed}

    def converted(self, name: str, value: Any) -> Any:
        try:
            array = np.asarray(value, float)
        except (TypeError, ValueError):
            raise InputError(f"{name} is not a number or an array of numbers") from None
        if name in self.whole_numbers:
            if array.ndim or not float(array).is_integer() or array < 1:
                raise InputError(f"{name} counts, so it cannot be {value}", "Give a whole number from 1 up.")
            return int(array)
        wanted = len(self.lengths.get(name, ()))
        array = array.ravel() if wanted == 1 and array.ndim == 2 and 1 in array.shape else array
        if array.ndim != wanted and (wanted or self.lengths):
            kind = ("a number", "a vector", "a matrix", "an array")[min(wanted, 3)]
            raise InputError(f"{name} should be {kind}, but has the shape {array.shape}")
        return array


def program(
    name: str, results: Sequence[sp.Expr], variables: Sequence[sp.Expr], problem: sp.Basic, scope: Scope
) -> Program:
    """The function that gives one result for each variable, or else, if it is the Hessian, one for each pair."""
    whole = sp.Tuple(problem, *results)
    extents = dict(_extents(whole))
    names = {s.name: argument_name(s.name) for s in whole.atoms(sp.Symbol, own.Array)}
    translator = Translator(names, extents)
    returned = (_matrix if name == "hessian" else _entries)(list(map(stabilised, results)), variables, translator)
    body = _statements(translator.lines, returned, set(names.values()))
    lengths = {
        names[base]: tuple(None if last is None else last - first + 1 for first, last in extent)
        for base, extent in extents.items()
    }
    sizes = dict(reversed([*_sizes(lengths, _used(body))]))
    body = [f"{size} = {code}" for size, code in sizes.items() if size in _used(body)] + body
    needed = tuple(sorted(_used(body) & set(names.values()) - set(sizes)))
    imports = "import numpy as np\n" + "from scipy import special\n" * ("special" in _used(body))
    source = f"{imports}\n\ndef {name}({', '.join(needed)}):\n" + "".join(f"    {line}\n" for line in body)
    accepted = frozenset(
        map(argument_name, {*names, *scope.known, *(name.rpartition("_")[0] or name for name in scope.shapes)})
    )
    counts = frozenset(names[s.name] for s in sizes_in(whole) if s.is_Symbol)
    return Program(
        name, source, needed, accepted, counts, lengths, tuple(argument_name(getattr(v, "name", "")) for v in variables)
    )


def _entries(results: list[sp.Expr], variables: Sequence[sp.Expr], translator: Translator) -> str:
    codes = []
    for result, variable in zip(results, variables, strict=True):
        r, c = translator.sides(variable)
        code = translator.value(result, r, c).filling([side for side in (r, c) if side])
        codes.append(f"np.array({code})" if code.strip("().T") in translator.names.values() else code)
    if any(map(shape, variables)):
        return f"({', '.join(codes)},)"
    return f"np.array(np.broadcast_arrays({', '.join(codes)}), float)"


def _matrix(results: list[sp.Expr], variables: Sequence[sp.Expr], translator: Translator) -> str:
    codes, width = [], len(variables)
    for result, (x, y) in zip(results, product(variables, repeat=2), strict=True):
        r, c = translator.sides(x)[0], translator.sides(y)[0]
        code = translator.value(result, r, c).filling([side for side in (r, c) if side])
        codes.append(f"{code}[:, None]" if r and not c else code)
    rows = ", ".join(f"[{', '.join(codes[k : k + width])}]" for k in range(0, len(codes), width))
    if width == 1 and shape(variables[0]):
        return f"np.array({codes[0]})" if codes[0].strip("().T") in translator.names.values() else codes[0]
    return f"np.block([{rows}])" if any(map(shape, variables)) else f"np.array([{rows}], float)"


def _extents(whole: sp.Basic) -> Iterator[tuple[str, Extent]]:
    """Data starts at index 1, or at 0 if a sum does, and ends where the sums over it do."""
    for array in sorted(whole.atoms(own.Array), key=str):
        yield array.name, tuple((own.ONE, n) for n in shape(array) if n != 1)
    reaches: dict[str, list[list[tuple[sp.Expr, sp.Expr]]]] = {}
    for entry, ends in _data(whole, {}):
        reach = [tuple(_at(k, ends, side) for side in (0, 1)) for k in entry.indices]
        reaches.setdefault(entry.base.name, []).append(reach)  # type: ignore[arg-type]
    for name, uses in sorted(reaches.items()):
        yield name, tuple(map(_span, zip(*uses, strict=False)))


def _data(e: sp.Basic, ends: dict[sp.Basic, Any]) -> Iterator[tuple[sp.Indexed, dict[sp.Basic, Any]]]:
    for part in outermost(e, (sp.Indexed, sp.Sum)):
        if part.is_Indexed:
            yield part, ends
        else:
            yield from _data(part.function, {**ends, **{limit[0]: limit[1:] for limit in part.limits}})


def _at(index: sp.Expr, ends: Mapping[sp.Basic, Any], side: int) -> sp.Expr:
    for _ in ends:
        index = index.xreplace({k: end[side] for k, end in ends.items()})
    return index


def _span(reaches: Sequence[tuple[sp.Expr, sp.Expr]]) -> tuple[sp.Expr, sp.Expr | None]:
    lasts = {last for _, last in reaches if not last.is_number} or {last for _, last in reaches}
    furthest = (last for last in lasts if all((last - other).is_nonnegative for other in lasts))
    return min(own.ONE, *(first for first, _ in reaches if first.is_number)), next(furthest, None)


def _sizes(lengths: Mapping[str, tuple[sp.Expr | None, ...]], used: set[str]) -> Iterator[tuple[str, str]]:
    """Source that reads a size off an array, from the arrays that are needed anyway first."""
    for name in sorted(lengths, key=lambda name: name not in used):
        for axis, length in enumerate(lengths[name]):
            offset, size = (length or own.ONE).as_coeff_Add()
            if size.is_Symbol:
                yield (
                    argument_name(size.name),
                    f"{name}.shape[{axis}]" + (f" - {offset}".replace("- -", "+ ") if offset else ""),
                )


def _used(lines: list[str]) -> set[str]:
    return {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}


def _statements(lines: Mapping[str, str], returned: str, taken: set[str]) -> list[str]:
    """The body of the function. A piece that is used once stands in its place, and any other gets a name."""
    uses = Counter(TEMPORARY.findall(returned))
    for code, temporary in reversed(list(lines.items())):
        uses.update(TEMPORARY.findall(code) if uses[temporary] else ())
    fresh, spelled, body = (name for k in count(1) if (name := f"t{k}") not in taken), {}, []

    def spell(code: str) -> str:
        return ast.unparse(ast.parse(TEMPORARY.sub(lambda found: f"({spelled[found[0]]})", code)))

    for code, temporary in ((code, temporary) for code, temporary in lines.items() if uses[temporary]):
        spelled[temporary] = code = spell(code)
        if uses[temporary] > 1 and not re.fullmatch(r"-?[\w.]+", code) or len(code) > LONGEST:
            spelled[temporary] = next(fresh)
            body.append(f"{spelled[temporary]} = {code}")
    return [*body, f"return {spell(returned)}"]
