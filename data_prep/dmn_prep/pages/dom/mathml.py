"""The formulas in an HTML tree as lines of text, from their TeX or else their MathML."""

import json
import re

from selectolax.lexbor import LexborNode

from dmn_prep.pages.dom.formulas import formula_text, grouped, superscript

_MAX_DEPTH = 40
_UNSEEN_TAGS = ("annotation", "annotation-xml", "mphantom")
_INVISIBLE_OPERATORS = str.maketrans({"\u2061": " ", "\u2062": "", "\u2063": ",", "\u2064": " "})
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_PARSOID_TEX = re.compile(r'"extsrc"\s*:\s*("(?:[^"\\]|\\["\\/nt]|\\u[0-9a-f]{4})*+")')


def write_out_formulas(root: LexborNode) -> None:
    # MediaWiki wraps hidden MathML and a picture of it in one element, so that goes first.
    for selector in (".mwe-math-element", 'math, img.tex, script[type^="math/tex"]'):
        for node in root.css(selector):
            mathml = node.css_first("math")
            text = formula_text(_tex_source(node)) or (_line(mathml, 0) if mathml else "")
            node.insert_before(f" {text} " if node.css_first("[display=block]") else text)
            node.decompose(recursive=False)


def _tex_source(formula: LexborNode) -> str:
    if source := formula.css_first("[alttext], [alt]"):
        return source.attrs.get("alttext") or source.attrs.get("alt") or ""
    if tex := _PARSOID_TEX.search(formula.attrs.get("data-mw") or ""):
        return json.loads(tex[1], strict=False)
    annotation = formula.css_first('script, annotation:not([encoding]), [encoding*="tex" i]')
    return annotation.text() if annotation else ""


def _line(node: LexborNode, depth: int) -> str:
    children = [child for child in node.iter() if child.is_element_node]
    if node.tag == "mspace":
        return " "
    if not children or depth > _MAX_DEPTH:
        text = node.text().strip().translate(_INVISIBLE_OPERATORS)
        return f" {text} " if node.tag == "mtext" else text
    parts = [_line(child, depth + 1) for child in children if child.tag not in _UNSEEN_TAGS]
    return _arranged(node.tag or "", parts)


def _arranged(tag: str, parts: list[str]) -> str:
    match tag, parts:
        case "mfrac", [numerator, denominator]:
            return f"({grouped(numerator)}/{grouped(denominator)})"
        case "msup", [base, power]:
            return _base(base) + superscript(power.strip())
        case "msub" | "munder", [base, index]:
            return f"{_base(base)}_{grouped(index)}"
        case "msubsup" | "munderover", [base, index, power]:
            return f"{_base(base)}_{grouped(index)}{superscript(power.strip())}"
        case "mroot", [base, degree]:
            return f"{superscript(degree)}√{grouped(base)}"
        case "msqrt", _:
            return f"√{grouped(''.join(parts))}"
    text = _SEPARATORS.get(tag, "").join(parts)
    return f"({text})" if tag in ("mtable", "mfenced") else text


def _base(text: str) -> str:
    return text if text.endswith((")", "]", "|")) else grouped(text)
