"""The working for a model fitted to data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symgd.calculus.derive import derive, explain
from symgd.notation.alphabet import subscripted
from symgd.notation.functions import sigmoid
from symgd.notation.parser import parse_tree
from symgd.notation.products import times
from symgd.notation.scope import Scope, index_symbol, symbol
from symgd.notation.tree import (
    Add,
    Call,
    Diff,
    Div,
    Grad,
    Group,
    Name,
    Node,
    Num,
    Pow,
    Rel,
    Seq,
    Sub,
    Sum,
    Words,
    equation,
    negative,
    product,
    total,
)
from symgd.notation.written import SIGNIFICANT, decimal, written
from symgd.numeric.job import Job
from symgd.numeric.loss import Loss
from symgd.numeric.model import Model
from symgd.numeric.rows import Table as Rows
from symgd.numeric.run import Iteration
from symgd.numeric.scaling import Scaling
from symgd.numeric.source import Array, partial
from symgd.numeric.working.page import Page, number, stated
from symgd.numeric.working.subject import FEW, Labelled, Subject, loss_figure
from symgd.steps import Phrase, Step, Table, say
from symgd.steps.claims import put
from symgd.steps.figures import Figure, Series

MOST_ROWS = 20  # written out in one sum, or in the question


def cell(table: Rows, k: int, row: int) -> Node:
    """A number of the data, in the digits that were typed."""
    if typed := table.typed.get(table.names[k]):
        return parse_tree(typed[row].lstrip("+").lower())
    return decimal(float(table.take([row])[k][0]), SIGNIFICANT)


def data_table(table: Rows) -> Table | None:
    if any(array.ndim > 1 for array in table.arrays) or len(table.arrays) > 8:
        return None
    shown = table.count if table.count <= MOST_ROWS else 5
    rows = [(row + 1, *(cell(table, k, row) for k in range(len(table.arrays)))) for row in range(shown)]
    rest = [("…",) * (len(table.arrays) + 1)] * (shown < table.count)
    return Table((say("fit.row"), *map(Name, table.names)), (*rows, *rest))


@dataclass(eq=False)
class OfModel(Subject):
    """With `scaling`, the objective is the loss in standardised columns."""

    objective: Loss
    scaling: Scaling | None = None

    @property
    def model(self) -> Model:
        return self.objective.model

    @property
    def raw(self) -> Loss:
        return self.scaling.raw if self.scaling else self.objective

    @property
    def is_writable(self) -> bool:
        return super().is_writable and not self.model.links and isinstance(self.objective.rows, Rows)

    @property
    def cure(self) -> Phrase:
        return say("diagnosis.standardise") if self.model.is_linear and not self.scaling else super().cure

    @cached_property
    def index(self) -> sp.Symbol:
        return index_symbol(self.read.fresh("i", "j", "k"))

    @cached_property
    def count(self) -> sp.Symbol:
        return symbol(self.read.fresh("m", "N", "n"))

    @cached_property
    def scope(self) -> Scope:
        """It defines the loss, and spells the model as it was typed."""
        scope, model = Subject.scope.func(self), self.model
        scope.order += [self.count.name, self.index.name, *(column.symbol.name for column in model.columns)]
        scope.rows, scope.variables = self.count, tuple(model.places)
        scope.spelled |= {
            link.symbol: product(Call("transpose", (Name(link.name),)), Name(link.column.name)) for link in model.links
        }
        for link in model.links:
            norm = Call("norm", (Name(link.name),))
            scope.spelled |= {link.squares: Pow(norm, Num("2")), link.sizes: Sub(norm, Num("1"))}
        if model.sides and not model.links and (miss := model.prediction - model.target).is_Add:
            target = Group(model.sides[0]) if isinstance(model.sides[0], Add) else model.sides[0]
            scope.spelled[miss] = total([model.sides[1], negative(target)])
        if not model.links:
            scope.spelled |= {self._indexed(e): self.of_row(tree) for e, tree in scope.spelled.items()}
            factor, term = self._split(model.row_loss)
            summed = sp.Sum(self._indexed(term), (self.index, 1, self.count))
            scope.definitions[self.name] = factor / (1 if model.loss == "sse" else self.count) * summed + model.penalty
        return scope

    def _indexed(self, e: sp.Basic) -> sp.Basic:
        return e.xreplace({c.symbol: sp.IndexedBase(c.symbol.name, real=True)[self.index] for c in self.model.columns})

    def _entry(self, name: str) -> Node:
        return Name(subscripted(name, self.index.name))

    def of_row(self, tree: Node) -> Node:
        return put(tree, {Name(c.symbol.name): self._entry(c.symbol.name) for c in self.model.columns})

    @staticmethod
    def _split(e: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        factor, term = e.as_coeff_Mul()
        return factor, times(term)

    def _summed(self, e: sp.Expr, extra: sp.Expr, divisor: Node | None, rows: Node | None = None) -> tuple[Node, Sum]:
        """The mean of `e` over the rows, plus `extra`. Gives the sum inside it too."""
        factor, term = self._split(e)
        body, index = self.of_row(written(term, self.scope)), Name(self.index.name)
        summed = Sum(body, Rel(("∈",), (index, rows))) if rows else Sum(body, index, Num("1"), Name(self.count.name))  # type: ignore[arg-type]
        below = [Num(str(factor.q))] * (factor.q != 1) + [divisor] * (divisor is not None)
        top = Num(str(abs(factor.p)))
        front = [Div(top, product(*below))] if below else [top] * (abs(factor.p) != 1)  # type: ignore[arg-type]
        mean = negative(product(*front, summed)) if factor < 0 else product(*front, summed)
        return total([mean, *([written(extra, self.scope)] if extra != 0 else [])]), summed

    @property
    def _divisor(self) -> Node | None:
        return None if self.model.loss == "sse" else Name(self.count.name)

    def terms(self) -> list[Any]:
        """What each parameter multiplies, in a linear model."""
        model = self.raw.model
        found: list[Any] = [None] * model.size
        for at, gain in zip(model.places.values(), self.raw.formulas.gains, strict=False):
            found[at] = gain
        for link in model.links:
            found[link.span] = [Name(subscripted(link.column.name, str(j + 1))) for j in range(len(found[link.span]))]
        return found

    def posed(self) -> Step:
        """The model, the loss and the data."""
        raw = self if not self.scaling else OfModel(self.read, self.name, self.names, self.raw)
        rows, model = self.raw.rows, self.raw.model
        data = (
            say("fit.stream")
            if rows.count is None
            else say("fit.rows", count=equation(Name(self.count.name), Num(str(rows.count))))
        )
        loss = equation(Name(self.name), raw._summed(model.row_loss, model.penalty, self._divisor)[0])
        table = data_table(rows) if isinstance(rows, Rows) else None
        return Step(say("fit.ask", model=model.tree, data=data, loss=loss), table=table)

    def question(self, how: Any, start: Array) -> Step:
        begin = say("descent.start", start=self.point(start)) if start.any() else say("descent.start_zero")
        text = [*([say("standardise.ask")] if self.scaling else []), begin, how]
        return replace(self.posed(), reason=say("descent.sentences", text=text))

    def derivation(self, job: Job | None = None) -> tuple[Step, ...]:
        return *self._standardising(), self._by_chain_rule() if self.model.links else self._by_sums()

    def _by_sums(self) -> Step:
        loss, parameters = self.scope.definitions[self.name], list(self.model.places)
        steps = tuple(
            explain(derive(loss, x), self.scope, Name(self.name))
            for x in parameters[: FEW if len(parameters) <= FEW else 2]
        )
        return Step(say("descent.gradient"), say("fit.likewise") if len(parameters) > FEW else None, steps=steps)

    def _by_chain_rule(self) -> Step:
        """One row's loss as a function of z = wᵀx, whose gradient by w is x."""
        model, scope = self.model, self.scope
        letter, row = scope.fresh("z", "u"), scope.fresh("l", "L")
        scores = {
            k.symbol: symbol(subscripted(letter, str(n)) if model.links[1:] else letter)
            for n, k in enumerate(model.links, 1)
        }
        loss = scope.definitions[row] = model.row_loss.xreplace(scores)
        working = (explain(derive(loss, u), scope, Name(row)) for u in (*list(model.places)[:FEW], *scores.values()))
        means = [
            equation(
                Diff(Name(self.name), (Name(s.name),)),
                self._summed(partial(model.row_loss, s), partial(model.penalty, s), self._divisor)[0],
            )
            for s in list(model.places)[:FEW]
        ]
        for name in dict.fromkeys(link.name for link in model.links):
            links, w = [link for link in model.links if link.name == name], symbol(name)
            rows = sp.Add(*(times(partial(model.row_loss, link.symbol), link.column) for link in links))
            pull = 2 * w * partial(model.penalty, links[0].squares) + sp.sign(w) * partial(
                model.penalty, links[0].sizes
            )
            means.append(equation(Grad(Name(self.name), Name(name)), self._summed(rows, pull, self._divisor)[0]))
        named = tuple(equation(Name(z.name), scope.spelled[u]) for u, z in scores.items())
        reason = say("fit.one_row", scores=named, loss=equation(Name(row), written(loss, scope)))
        return Step(
            say("descent.gradient"), reason, steps=(*working, Step(reason=say("fit.all_rows"), given=tuple(means)))
        )

    def _standardising(self) -> Iterator[Step]:
        if not (scaling := self.scaling):
            return
        rows = tuple(
            (z, term, number(scaling.means[at]), number(scaling.deviations[at]))
            for s, (term, z) in list(scaling.terms.items())[:MOST_ROWS]
            for at in [self.model.places[s]]
        )
        header = tuple(say(f"standardise.{word}") for word in ("column", "term", "mean", "deviation"))
        reason = say("standardise.centred" if scaling.intercept is not None else "standardise.scaled")
        model = equation(written(self.model.target, self.scope), written(self.model.prediction, self.scope))
        table = self.objective.rows
        after = Step(
            reason=say("standardise.model", model=model),
            table=data_table(table) if isinstance(table, Rows) and table.count <= MOST_ROWS else None,
        )
        yield Step(say("standardise.title"), reason, steps=(after,), table=Table(header, rows) if rows else None)

    def unscaled(self, u: Array) -> Iterator[Step]:
        """The weights on the scale of the raw columns."""
        if not (scaling := self.scaling):
            return
        w, page, lines = scaling.original(u), Page(), []
        for j in sorted(range(len(w)), key=lambda j: j == scaling.intercept) if self.is_writable else ():
            own = Name(self.names[j])
            others = (
                product(page.known[raw_label(self.names[k])], number(scaling.means[k])) for k in range(len(w)) if k != j
            )
            is_shifted = j == scaling.intercept
            formula = total([own, *map(negative, others)]) if is_shifted else Div(own, number(scaling.deviations[j]))
            lines.append(Step(claim=page.line(raw_label(self.names[j]), formula, w[j], {own: number(u[j])})))
        header = say("standardise.weight"), say("standardise.standardised"), say("standardise.raw")
        table = Table(
            header,
            tuple((Name(name), number(a), number(b)) for name, a, b in zip(self.names[:MOST_ROWS], u, w, strict=False)),
        )
        yield Step(say("standardise.back"), say("standardise.how"), steps=(*lines, Step(table=table)))

    def afterwards(self, job: Job) -> tuple[Step, ...]:
        return () if job.has_failed else tuple(self.unscaled(job.end))

    def findings(self, job: Job) -> tuple[Phrase, ...]:
        return (say("standardise.answer", point=self.point(self.scaling.original(job.end))),) if self.scaling else ()

    def slopes(self, page: Page, job: Job, step: Iteration) -> tuple[Step, ...]:
        table, model = self.objective.rows, self.model
        assert isinstance(table, Rows)
        here, rows = self.here(page, step.t - 1, step.w), range(table.count) if step.rows is None else step.rows
        named, divisor = None if step.rows is None else Name(self.scope.fresh("B", "S")), self._divisor
        if divisor and named and job.plan.average_over == "batch":
            divisor = Call("abs", (named,))
        if len(rows) > MOST_ROWS:
            slopes = {self.slope_label(j): number(g, page.significant) for j, g in enumerate(step.slope)}
            page.known |= slopes
            found = tuple(stated(label, slope) for label, slope in slopes.items())
            return (Step(reason=say("fit.many_rows", count=f"{len(rows):,}"), given=found),)
        cells = [{self._entry(name): cell(table, k, row) for k, name in enumerate(table.names)} for row in rows]
        lines = []
        for s, j in model.places.items():
            formula, summed = self._summed(partial(model.row_loss, s), partial(model.penalty, s), divisor, named)
            body = Group(summed.body) if isinstance(summed.body, Add) and len(rows) > 1 else summed.body
            terms = total(put(body, here | row) for row in cells)
            given = {**here, summed: Group(terms, "[") if len(rows) > 1 else terms}
            given |= {divisor: Num(str(table.count if step.rows is None else step.divisor))} if divisor else {}
            lines.append(Step(claim=page.line(self.slope_label(j), formula, step.slope[j], given)))
        which = named and equation(named, Seq("{", tuple(Num(str(row + 1)) for row in rows)))
        return (Step(reason=say("fit.batch", rows=which) if which else say("descent.slopes"), steps=tuple(lines)),)

    def figures(self, jobs: Labelled) -> tuple[Figure, ...]:
        (label, job), marks = jobs[0], jobs[0][1].outcome.marks
        if label:
            curves = [(label, job.end) for label, job in jobs if not job.has_failed]
        else:
            kept = sorted({*range(1, min(3, len(marks))), len(marks) - 1}) if len(marks) > 5 else range(1, len(marks))
            curves = [(say("chart.after", k=f"{marks[k]:,}"), job.outcome.iterates[k]) for k in kept]
        return *self.fitted(curves, say("chart.fits" if label else "chart.fit_steps")), loss_figure(self, jobs)

    def fitted(self, curves: Sequence[tuple[Any, Array]], caption: Phrase) -> Iterator[Figure]:
        """The data with the model's curve at each of these parameters, if there is one column to draw it against."""
        model, formulas = self.raw.model, self.raw.formulas
        features = [k for k, column in enumerate(model.columns) if model.prediction.has(column.symbol)]
        if len(features) != 1 or model.links or model.target.has(model.columns[features[0]].symbol):
            return
        block, (k,) = self.raw.rows.sample.take(slice(None)), features
        shown = sigmoid(model.inner) if model.loss == "logistic" else model.prediction
        predict, grid = (
            formulas.of_rows(2 * shown - 1 if model.is_signed else shown),
            np.linspace(block[k].min(), block[k].max(), 200),
        )
        with np.errstate(all="ignore"):
            data = np.c_[block[k], formulas.targets(None, (), block, ...)[0]]
            heights = [
                predict(self.scaling.original(w) if self.scaling else w, (), [grid] * len(block), ...)[0]
                for _, w in curves
            ]
        lines = (Series(np.c_[grid, height], label, "line") for (label, _), height in zip(curves, heights, strict=True))
        yield Figure(
            caption, (model.columns[k].symbol, model.target), (Series(data, say("chart.data"), "data"), *lines)
        )


def raw_label(name: str) -> Node:
    return Pow(Name(name), Words("raw"))
