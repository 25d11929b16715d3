"""How much of a page's content is extracted from its HTML, and how much else comes with it.

python benchmarks/extraction.py wikipedia FOLDER [--extractor trafilatura] [--pages 100]

The reference is each site's own template, which says where the content is. The unit is a
sentence of three words or more within one text node, compared by its letters and digits and
weighted by its words. Recall is the share of the content's units in the output. Noise is the
share of the output's words that are in units from outside the content.
"""

import argparse
import json
import random
import re
import time
from collections.abc import Callable
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dmn_prep.pages.markup.html import read_html

# For each site, the element that holds the content, and what in that is not content.
SITES = {
    "wikipedia": (
        "body",
        ".navbox, .vertical-navbox, .toc, .reflist, .references, .refbegin, .metadata, .hatnote,"
        ".dablink, .rellink, .noprint, .sortkey, [style*='display:none'], [style*='display: none']",
    ),
    "python": ("[role=main]", "nav"),
    "django": ("#yui-main", "nav"),
    "postgresql": ("body", ".navheader, .navfooter"),
    "apache": ("#page-content", "#quickview, .toplang"),
    "sqlite": ("body", ".nosearch"),
}
WIKI_APPENDIX = re.compile(r"references|see also|external links|further reading|notes|footnotes")


def letters(text: str) -> str:
    return "".join(re.findall(r"[^\W_]+", text))


def units(node: LexborNode) -> dict[str, int]:
    texts = (part.text_content for part in node.traverse(include_text=True) if part.is_text_node)
    parts = (part for text in texts for part in re.split(r"(?<=[.!?])\s", text or ""))
    return {letters(part): words for part in parts if (words := len(part.split())) >= 3}


def reference(html: str, site: str) -> tuple[dict[str, int], dict[str, int]]:
    """The units of the content, and those found only outside it."""
    selector, apparatus = SITES[site]
    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style"])
    if not (tree.body and (content := tree.css_first(selector))):
        return {}, {}
    everything = units(tree.body)
    outside, in_appendix = content.css(apparatus), False
    for node in content.iter() if site == "wikipedia" else []:
        if node.tag == "h2":
            in_appendix = bool(WIKI_APPENDIX.fullmatch(node.text().strip().lower()))
        outside += [node] if in_appendix else []
    for node in outside:
        node.decompose(recursive=False)
    text = letters(content.text())
    return units(content), {unit: words for unit, words in everything.items() if unit not in text}


def extractor(name: str) -> Callable[[str], str]:
    if name == "dmn":
        return lambda html: read_html(html, "page")
    import trafilatura

    return lambda html: trafilatura.extract(html, favor_recall=name.endswith("recall")) or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", choices=SITES)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--extractor", choices=["dmn", "trafilatura", "trafilatura-recall"], default="dmn"
    )
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    extract = extractor(arguments.extractor)
    paths = sorted(arguments.folder.rglob("*.html"))
    random.Random(arguments.seed).shuffle(paths)

    wanted = found = noise = written = size = seconds = 0.0
    for path in paths[: arguments.pages]:
        html = path.read_text(errors="replace")
        content, rest = reference(html, arguments.site)
        start = time.process_time()
        text = extract(html)
        seconds += time.process_time() - start
        output = letters(text)
        wanted += sum(content.values())
        found += sum(words for unit, words in content.items() if unit in output)
        noise += sum(words for unit, words in rest.items() if unit in output)
        written += len(text.split())
        size += len(html)
    figures = {
        "recall": 100 * found / wanted,
        "noise": 100 * noise / written,
        "seconds_per_mb": seconds / size * 1e6,
    }
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))


if __name__ == "__main__":
    main()
