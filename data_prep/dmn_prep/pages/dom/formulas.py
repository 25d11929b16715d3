"""TeX formulas as a line of text, where they are simple enough to read as one."""

import re
import unicodedata

_MAX_TEX_CHARACTERS = 200
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_SYMBOLS = {
    "times": "×", "cdot": "·", "pm": "±", "approx": "≈", "neq": "≠", "le": "≤", "leq": "≤",
    "ge": "≥", "geq": "≥", "in": "∈", "to": "→", "iff": "⟺", "infty": "∞", "ast": "*",
    "dagger": "†", "langle": "⟨", "rangle": "⟩", "dots": "…", "ldots": "…", "cdots": "…",
    "sqrt": "√", "sum": "∑", "prod": "∏", "int": "∫", "partial": "∂", "nabla": "∇", "hbar": "ħ",
    "div": "÷", "sim": "~", "equiv": "≡", "propto": "∝", "circ": "∘", "rightarrow": "→",
    **{name: f" {name} " for name in ("sin", "cos", "tan", "log", "ln", "det", "exp", "lim")},
}  # fmt: skip
for _name in _GREEK.split():
    _SYMBOLS[_name] = unicodedata.lookup(f"greek small letter {_name.replace('lambda', 'lamda')}")
    _SYMBOLS[_name.title()] = _SYMBOLS[_name].upper()

_SPACING = r"\\(?:q?quad\b|[,;:! ])"
_STYLE = r"\\(?:\w+style|math[a-z]+|text[a-z]*|operatorname|boldsymbol|left|right)\b\s*"
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def superscript(text: str) -> str:
    """A raised `text`, written so that it cannot merge with the number before it."""
    if re.fullmatch(r"[-−+0-9]+", text):
        return text.translate(_SUPERSCRIPTS)
    return f"^{grouped(text)}"


def formula_text(tex: str) -> str:
    """The formula in plain characters, or "" if it holds anything that has no such form."""
    if len(tex) > _MAX_TEX_CHARACTERS:
        return ""
    text = re.sub(_STYLE, "", re.sub(_SPACING, " ", tex))
    text = re.sub(r"\\([A-Za-z]+) *", lambda command: _SYMBOLS.get(command[1], command[0]), text)
    groups = 1
    while groups:  # innermost braces first
        text, groups = re.subn(
            r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}|([_^√]\s*)?\{([^{}]*)\}(?!\s*\{)",
            _ungroup,
            text,
            count=1,
        )
    text = re.sub(r"\^([0-9])", lambda power: superscript(power[1]), text)
    return "" if re.search(r"[\\{}]", text) else " ".join(text.split())


def _ungroup(match: re.Match[str]) -> str:
    numerator, denominator, operator, content = match.groups()
    if numerator is not None:
        return f"({grouped(numerator)}/{grouped(denominator)})"
    if not operator:
        return content
    if operator.startswith("^"):
        return superscript(content.strip())
    return operator.strip() + grouped(content)


def grouped(text: str) -> str:
    text = text.strip()
    return text if len(text) == 1 or text.isalnum() else f"({text})"
