"""Word with native equations, written by pandoc from its own syntax tree, in which text is never markup."""

from __future__ import annotations

import json
import os
import subprocess
from base64 import b64encode
from typing import Any

from symgd.errors import InputError
from symgd.handout import paper
from symgd.handout.attachments import Attachments
from symgd.handout.breaking import Breaker, Row
from symgd.handout.document import (
    Block,
    Box,
    Document,
    Equations,
    Grid,
    Heading,
    Items,
    Paragraph,
    Picture,
    Reveal,
    Space,
    Strong,
)
from symgd.handout.tables import PADDING, alignments, fit
from symgd.handout.word_styles import styled
from symgd.language.wording import Prose
from symgd.notation.latex import to_latex
from symgd.notation.tree import Node

Element = dict[str, Any]
PLAIN: list[Any] = ["", [], []]  # no attributes
LOCALES = {"en": "en-GB", "th": "th-TH"}
TWIPS = 567  # in a centimetre


def write(document: Document, attachments: Attachments) -> bytes:
    try:
        import pypandoc
    except ImportError:
        raise InputError("writing Word needs pandoc", "Install symgd with its 'word' extra.") from None
    texts = {"title": document.title, "subtitle": " · ".join(document.byline), "lang": LOCALES[document.language]}
    name = [Paragraph([], [f"{document.name_line} {'_' * 40}"])] if document.name_line else []
    tree = {
        "pandoc-api-version": [1, 23],
        "meta": {key: _element("MetaString", text) for key, text in texts.items() if text},
        "blocks": _blocks([*name, *document.blocks], paper.LINE),
    }
    command = [pypandoc.get_pandoc_path(), "--from=json", "--to=docx", "--output=-"]
    undated = os.environ | {"SOURCE_DATE_EPOCH": "946684800"}
    done = subprocess.run(command, input=json.dumps(tree).encode(), capture_output=True, check=True, env=undated)
    return styled(done.stdout, document)


def _element(kind: str, content: Any = None) -> Element:
    return {"t": kind} if content is None else {"t": kind, "c": content}


def _in_style(style: str, blocks: list[Element]) -> Element:
    return _element("Div", [["", [], [["custom-style", style]]], blocks])


def _raw(kind: str, xml: str) -> Element:
    return _element(kind, ["openxml", xml])


def _maths(kind: str, latex: str) -> Element:
    return _element("Math", [_element(kind), latex])


def _prose(text: Prose, room: float = paper.INLINE) -> list[Element]:
    found = []
    for part in text:
        if isinstance(part, Node):
            found += [_maths("InlineMath", to_latex(piece)) for piece in Breaker(room).wrap(part)]
        else:
            found.append(
                _element("Strong", [_element("Str", part)]) if isinstance(part, Strong) else _element("Str", part)
            )
    return found


def _blocks(blocks: list[Block], room: float) -> list[Element]:
    return [element for block in blocks for element in _block(block, room)]


def _block(block: Block, room: float) -> list[Element]:
    match block:
        case Heading(text, note):
            marks = [_raw("RawInline", "<w:r><w:tab/></w:r>"), *_prose([note])] if note else []
            return [_element("Header", [1, PLAIN, _prose(text) + marks])]
        case Paragraph(lead, text):
            return [_element("Para", ([_element("Strong", _prose([*lead, " "]))] if lead else []) + _prose(text))]
        case Equations(lines):
            return [_element("Para", [_equation(row)]) for row in Breaker(room - 2 * paper.DISPLAY).rows(lines)]
        case Grid():
            return [_table(block, room)]
        case Items(items, numbered):
            shown = [_blocks(item, room - paper.NESTING) for item in items]
            numbers = [1, _element("Decimal"), _element("Period")]
            return [_element("OrderedList", [numbers, shown]) if numbered else _element("BulletList", shown)]
        case Box(blocks):
            return [_in_style("Answer", _blocks(blocks, room - paper.NESTING))]
        case Picture():
            from symgd.handout.figures import describe, png

            source = f"data:image/png;base64,{b64encode(png(block)).decode()}"
            image = _element("Image", [["", [], [["width", "12cm"]]], _prose([describe(block)]), [source, ""]])
            caption = _element("Para", _prose(block.caption))
            return [_in_style("Figure", [_element("Para", [image])]), _in_style("Image Caption", [caption])]
        case Space(centimetres):
            return [_raw("RawBlock", f'<w:p><w:pPr><w:spacing w:after="{round(centimetres * TWIPS)}"/></w:pPr></w:p>')]
        case Reveal():
            return _blocks(block.blocks, room)
    return []


def _equation(row: Row) -> Element:
    """Word has no alignment across equations, so a row that continues another is indented."""
    start = to_latex(row.left) if row.left else r"\qquad" if row.continues else r"\quad"
    return _maths(
        "DisplayMath", f"{start} {to_latex(row.right)}" + (rf" \qquad \text{{({row.tag})}}" if row.tag else "")
    )


def _table(grid: Grid, room: float) -> Element:
    fitted = fit(grid, room)

    def row(cells: list[Prose]) -> list[Any]:
        shown = (_element("Plain", _prose(cell, width)) for cell, width in zip(cells, fitted.widths, strict=True))
        return [PLAIN, [[PLAIN, _element("AlignDefault"), 1, 1, [cell]] for cell in shown]]

    shares = [(width + PADDING + 1) * fitted.scale / paper.LINE for width in fitted.widths]
    columns = [
        [_element(f"Align{side.title()}"), _element("ColWidth", share / max(1, sum(shares)))]
        for side, share in zip(alignments(grid), shares, strict=True)
    ]
    body = [PLAIN, 0, [], [*map(row, grid.rows)]]
    return _element("Table", [PLAIN, [None, []], columns, [PLAIN, [row(grid.header)]], [body], [PLAIN, []]])
