"""Writes small PDF and Word files by hand, so that no library is checked against itself."""

import io
import zipfile
import zlib

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    f'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:m="{OFFICE}/math"'
)
STYLES = "".join(
    f'<w:style w:styleId="{style}"><w:name w:val="{name}"/><w:basedOn w:val="{base}"/></w:style>'
    for style, name, base in [
        ("Titel", "Title", ""),
        ("Kop1", "heading 1", ""),
        ("Kop2", "heading 2", ""),
        ("Mine", "My heading", "Kop2"),
        ("Loop", "Loop", "Loop"),
    ]
)
SCAN = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, style="", properties=""):
    runs = content if content.startswith("<") else run(content)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def cell(content, properties=""):
    blocks = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{blocks}</w:tc>"


def table(rows):
    """A row's entries are texts, blocks, cells, or the row's own properties."""
    ready = ("<w:tc>", "<w:trPr>")
    rows = ["".join(c if c.startswith(ready) else cell(c) for c in row) for row in rows]
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


def docx(body, **parts):
    def relationships(targets):
        entries = "".join(
            f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f'<Relationships xmlns="{PACKAGE}/relationships">{entries}</Relationships>'

    parts = {"styles": STYLES, **parts}
    files = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/></Types>',
        "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": relationships({kind: f"{kind}.xml" for kind in parts}),
    }
    for kind, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
        files[f"word/{kind}.xml"] = f"<w:{kind} {NAMESPACES}>{xml}</w:{kind}>"
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, xml in files.items():
            archive.writestr(zipfile.ZipInfo(name), xml, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def drawn(x, y, text, size=10, bold=False):
    return f"BT /{'B' if bold else 'R'} {size} Tf {x} {792 - y} Td ({text}) Tj ET\n".encode()


def pdf(*pages, catalog="", page_entries="", trailer=""):
    """A page is a list of `drawn`'s arguments, or its content as bytes. The first is object 3."""
    fonts = "".join(
        f"/{key} <</Type/Font/Subtype/Type1/BaseFont/{name}>>"
        for key, name in [("R", "Helvetica"), ("B", "Helvetica-Bold")]
    )
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode(),
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
    ]
    for page in pages:
        content = page if isinstance(page, bytes) else b"".join(drawn(*line) for line in page)
        stream = zlib.compress(content, 1)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>"
            f"/Contents {len(objects) + 2} 0 R{page_entries}>>".encode(),
            b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(stream), stream),
        ]
    data, places = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        places += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    end = f"trailer<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(data)}\n%%EOF"
    return data + b"xref\n0 %d\n" % size + places + end.encode()
