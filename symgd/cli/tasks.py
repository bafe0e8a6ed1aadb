"""A command for each task, made from the task's own signature."""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from symgd.cli import DONE, UNDECIDED
from symgd.handout import render
from symgd.tasks import task
from symgd.tasks.options import choices, fits, options

OUTPUT = {
    "output": (
        Annotated[Path | None, typer.Option("--output", "-o", help="Write a file; its extension picks the format.")],
        None,
    ),
    "as_json": (Annotated[bool, typer.Option("--json", help="Print JSON.")], False),
    "language": (Annotated[str, typer.Option(help="The language of the working.")], "en"),
}


def command_for(name: str) -> Callable[..., None]:
    function = task(name)
    known = options(function)

    def command(output: Path | None, as_json: bool, language: str, **given: Any) -> None:
        typed = {
            key: _value(text, known[key].annotation) for key, text in given.items() if text is not None and text != []
        }
        solution = function(**typed)
        if output:
            solution.save(output, language=language)
        if as_json or not output:
            print(render(solution.document(language=language), ".json" if as_json else ".txt"), end="")
        sys.exit(DONE if solution.decided else UNDECIDED)

    extra = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, annotation=hint, default=default)
        for key, (hint, default) in OUTPUT.items()
    ]
    parameters = [_parameter(p, k == 0) for k, p in enumerate(known.values())] + extra
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    command.__doc__ = function.__doc__
    return command


def _kinds(hint: Any) -> set[Any]:
    return {get_origin(choice) or choice for choice in choices(hint)}


def _parameter(parameter: inspect.Parameter, is_first: bool) -> inspect.Parameter:
    """The parameter as the shell gives it: a flag, a text, or a text that may be repeated."""
    kinds, required = _kinds(parameter.annotation), parameter.default is parameter.empty
    shown = "" if required or parameter.default in (None, ()) else f"Default: {parameter.default}."
    hint: Any
    if is_first or parameter.name == "data":
        hint = Annotated[str, typer.Argument()]
    elif bool in kinds and str not in kinds:
        hint = Annotated[bool | None, typer.Option(help=shown)]
    elif kinds & {Sequence, Mapping}:
        hint = Annotated[
            list[str] | None,
            typer.Option(metavar="NAME=VALUE" if Mapping in kinds else "TEXT", help=f"May be repeated. {shown}"),
        ]
    else:
        hint = Annotated[str | None, typer.Option(metavar="VALUE", help=shown)]
    return parameter.replace(
        kind=parameter.KEYWORD_ONLY, annotation=hint, default=parameter.empty if required else None
    )


def _value(text: Any, hint: Any) -> Any:
    """The first reading of an option's text that fits its type. If none does, the task will say so."""
    if isinstance(text, bool):
        return text
    texts = [part.strip() for part in (text if isinstance(text, list) else [text])]
    readings: list[Any] = [texts[0], _literal(texts[0])] if len(texts) == 1 else []
    if readings and isinstance(readings[1], int | float | dict):
        readings.reverse()
    if Mapping in _kinds(hint):
        pairs = [piece.partition("=") for part in texts for piece in re.split(r",(?![^\[(]*[\])])", part)]
        readings += (
            [{key.strip(): _literal(value) for key, _, value in pairs}] if all(sign for _, sign, _ in pairs) else []
        )
    lists = [_literal(f"[{part}]") for part in texts]
    readings += [[_literal(part) for part in texts], texts, lists[0] if len(texts) == 1 else lists, lists]
    return next((reading for reading in readings if fits(reading, hint)), text)


def _literal(text: str) -> Any:
    """A number, list or table if the text is one, and otherwise the text."""
    try:
        return json.loads(re.sub(r"(?<![\w.])\.(?=\d)", "0.", text))
    except (ValueError, RecursionError):
        return text.strip()
