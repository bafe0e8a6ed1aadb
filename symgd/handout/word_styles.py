"""The look of a Word handout: its styles, its page and its footer, put into the file that pandoc wrote."""

from __future__ import annotations

import re
from html import escape
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from symgd.handout.document import Document
from symgd.handout.fonts import THAI

PAGES = {"a4": (11906, 16838), "letter": (12240, 15840)}  # in twentieths of a point
SCHEMAS = "http://schemas.openxmlformats.org"
FOOTER = (
    f'<?xml version="1.0" encoding="UTF-8"?><w:ftr xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">'
    '<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:r><w:t xml:space="preserve">{}</w:t><w:tab/></w:r>'
    '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p></w:ftr>'
)
FOOTER_LINK = (
    f'<Relationship Id="footer" Target="footer1.xml" Type="{SCHEMAS}/officeDocument/2006/relationships/footer"/>'
)
FOOTER_TYPE = (
    '<Override PartName="/word/footer1.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.footer+xml"/>'
)
SECTION = (
    '<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="{}" w:h="{}"/><w:pgMar w:top="1360" '
    'w:right="1304" w:bottom="1360" w:left="1304" w:header="708" w:footer="708" w:gutter="0"/></w:sectPr>'
)


def styled(docx: bytes, document: Document) -> bytes:
    with ZipFile(BytesIO(docx)) as original:
        parts = {name: original.read(name) for name in original.namelist()}
    parts["word/styles.xml"] = Path(__file__).with_name("word.xml").read_bytes()
    parts["word/footer1.xml"] = FOOTER.format(
        escape(" · ".join(filter(None, [document.title, *document.byline])))
    ).encode()
    for name, end, addition in (
        ("word/_rels/document.xml.rels", "</Relationships>", FOOTER_LINK),
        ("[Content_Types].xml", "</Types>", FOOTER_TYPE),
    ):
        parts[name] = parts[name].replace(end.encode(), (addition + end).encode())
    parts["word/document.xml"] = _body(parts["word/document.xml"].decode(), document).encode()
    # Pandoc indents each level of a list by half an inch, which leaves nested working no room.
    parts["word/numbering.xml"] = re.sub(
        rb'w:left="(\d+)"', lambda match: b'w:left="%d"' % (int(match[1]) * 5 // 9), parts["word/numbering.xml"]
    )
    with ZipFile(saved := BytesIO(), "w") as result:
        for name, content in parts.items():
            result.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return saved.getvalue()


def _body(xml: str, document: Document) -> str:
    xml = re.sub(r"<w:sectPr\b.*(?=</w:body>)", SECTION.format(*PAGES[document.paper]), xml, flags=re.DOTALL)
    xml = xml.replace('<m:jc m:val="center" />', '<m:jc m:val="left" />')
    return re.sub(r"<w:r>(?:<w:rPr>(.*?)</w:rPr>)?(<w:t [^>]*>[^<]*</w:t></w:r>)", _run, xml)


def _run(match: re.Match[str]) -> str:
    """Word breaks Thai between words only in a run that is marked as complex script."""
    return f"<w:r><w:rPr>{match[1] or ''}<w:cs/></w:rPr>{match[2]}" if THAI.search(match[2]) else match[0]
