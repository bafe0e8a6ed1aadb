"""One self-contained page with MathML, which needs no network and no JavaScript."""

from __future__ import annotations

import re
from base64 import b64encode
from html import escape
from importlib.util import find_spec
from pathlib import Path
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

from symgd.handout.document import Block, Box, Document, Equations, Grid, Heading, Items, Paragraph, Picture
from symgd.language.wording import Prose
from symgd.notation.latex import Latex
from symgd.notation.printer import BREAK
from symgd.notation.text import to_text


def write(document: Document) -> str:
    spec = find_spec("ziamath")
    assert spec and spec.origin
    font = b64encode((Path(spec.origin).parent / "fonts" / "STIXTwoMath-Regular.ttf").read_bytes()).decode()
    return (
        f'<!doctype html>\n<html lang="{document.language}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title or 'symgd')}</title>\n"
        f'<style>@font-face {{ font-family: "STIX Two Math"; src: url(data:font/ttf;base64,{font}) }}</style>\n'
        f"<main>{fragment(document)}</main>\n</html>\n"
    )


def fragment(document: Document) -> str:
    title = f"<h1>{escape(document.title)}</h1>\n" if document.title else ""
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return f'<style>{style}</style>\n<div class="symgd">\n{title}{_blocks(document.blocks)}\n</div>'


def _mathml(latex: str, display: bool = False) -> str:
    """One <math> for each piece between the places where the line may break."""
    pieces = []
    for k, piece in enumerate(latex.split(BREAK)):
        element = convert_to_element(("{}" if k else "") + piece)
        element.attrib = {"displaystyle": "true"} if display else {}
        # latex2mathml leaves character references in the text, which serialising escapes a second time.
        pieces.append(re.sub(r"&amp;(#x[0-9A-Fa-f]+;)", r"&\1", tostring(element, encoding="unicode")))
    return "<wbr>".join(pieces)


def _prose(text: Prose) -> str:
    return "".join(escape(part) if isinstance(part, str) else _mathml(Latex().show(part)) for part in text)


def _blocks(blocks: list[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{_prose(text)}</h2>"
        case Paragraph(lead, text):
            return "<p>" + (f"<strong>{_prose(lead)}</strong> " if lead else "") + _prose(text) + "</p>"
        case Equations(lines):
            latex = Latex()
            rows = [
                f'<span class="left">{_mathml(latex.show(line.left), True) if line.left else ""}</span>'
                f'<span class="right">{_mathml(f"{{}}{latex.sign(line.op)} {latex.show(line.right)}", True)}</span>'
                f'<span class="tag">{f"({line.tag})" if line.tag else ""}</span>'
                for line in lines
            ]
            return f'<div class="equations">{"".join(rows)}</div>'
        case Grid(header, rows):
            head = "".join(f'<th scope="col">{_prose(cell)}</th>' for cell in header)
            body = "".join("<tr>" + "".join(f"<td>{_prose(cell)}</td>" for cell in row) + "</tr>" for row in rows)
            return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
        case Items(items, numbered):
            tag = "ol" if numbered else "ul"
            return f"<{tag}>" + "\n".join(f"<li>{_blocks(item)}</li>" for item in items) + f"</{tag}>"
        case Box(blocks):
            return f'<div class="answer">{_blocks(blocks)}</div>'
        case Picture():
            from symgd.handout.figures import draw

            alt = escape("".join(part if isinstance(part, str) else to_text(part) for part in block.caption))
            source = f"data:image/svg+xml;base64,{b64encode(draw(block)).decode()}"
            return f'<figure><img alt="{alt}" src="{source}"><figcaption>{_prose(block.caption)}</figcaption></figure>'
