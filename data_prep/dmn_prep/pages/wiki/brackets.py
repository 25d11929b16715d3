"""Wikitext's nested `{{templates}}` and `[[links]]`, expanded from the inside out."""

import re

from dmn_prep.pages.wiki.templates import template_html

_OPENER_OF = {"}}": "{{", "]]": "[["}
_TOKEN = re.compile(r"(\{\{|\}\}|\[\[|\]\](?!\](?!\]))|[|=])")
_MAX_DEPTH = 40  # each level copies its text once, so this bounds the work
_FILE_OR_CATEGORY = re.compile(r"(file|image|category) *:", re.IGNORECASE)
_PICTURE_SETTING = re.compile(r"(left|right|center|none|upright|[\dx]+px)$|[a-z]+ ?=")
_OTHER_LANGUAGE = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")

Argument = list[str]  # its tokens; a bare "=" among them ends its name


def expand_brackets(text: str) -> str:
    tokens = _TOKEN.split(text)
    _blank_unpaired(tokens)
    calls: list[list[Argument]] = [[[]]]  # the page, then each bracket open at this point
    for token in tokens:
        if token in ("{{", "[["):
            calls.append([[]])
        elif token in _OPENER_OF:
            arguments = calls.pop()
            if len(calls) <= _MAX_DEPTH:
                calls[-1][-1].append(_template(arguments) if token == "}}" else _link(arguments))
        elif token == "|" and len(calls) > 1:
            calls[-1].append([])
        else:
            calls[-1][-1].append(token)
    return "".join(calls[0][0])


def _blank_unpaired(tokens: list[str]) -> None:
    """Afterwards the brackets nest properly, so a stray one costs no text."""
    opened: dict[str, list[int]] = {"{{": [], "[[": []}
    for position, token in enumerate(tokens):
        if token in opened:
            opened[token].append(position)
        elif token in _OPENER_OF and opened[_OPENER_OF[token]]:
            start = opened[_OPENER_OF[token]].pop()
            for others in opened.values():
                while others and others[-1] > start:
                    tokens[others.pop()] = ""
        elif token in _OPENER_OF:
            tokens[position] = ""
    for position in opened["{{"] + opened["[["]:
        tokens[position] = ""


def _template(arguments: list[Argument]) -> str:
    positional, named = [], {}
    for tokens in arguments[1:]:
        if "=" not in tokens:
            positional.append("".join(tokens).strip())
            continue
        equals = tokens.index("=")
        key, value = "".join(tokens[:equals]).strip(), "".join(tokens[equals + 1 :]).strip()
        if key.isdecimal():
            positional.append(value)
        else:
            named[key] = value
    return template_html("".join(arguments[0]), positional, named)


def _link(arguments: list[Argument]) -> str:
    target, label = "".join(arguments[0]).strip(), "".join(arguments[-1])
    if _FILE_OR_CATEGORY.match(target):
        is_shown = ["thumb"] in arguments[:-1] and not _PICTURE_SETTING.match(label.strip())
        return f"<figcaption>{label}</figcaption>" if is_shown else ""
    if _OTHER_LANGUAGE.match(target) and len(arguments) == 1:
        return ""
    title = re.sub(r'["<>|\n]', "", target)[:255]
    return f'<a title="{title}">{label.lstrip(":") or title}</a>'
