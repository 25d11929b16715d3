"""A corpus as arrays: every page indexed once, and every question's facts chosen."""

import collections
import json
from typing import Any

import numpy as np
from tqdm import tqdm

from dmn_prep.arrays import ABSENT, Examples, Tokens, stack
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.document import outline_of
from dmn_prep.errors import InputError
from dmn_prep.retrieval.indexing import index_page
from dmn_prep.retrieval.selection import make_example
from dmn_prep.store.prepared import Split, Strings
from dmn_prep.text.vocabulary import Vocabulary


def encode_corpus(corpus: Corpus, vocabulary: Vocabulary, config: TextConfig) -> dict[str, Split]:
    """Each split's examples, grouped by page."""
    # A story is indexed afresh up to each question, or its word statistics would tell what follows.
    asked = collections.defaultdict(list)
    for question in sorted(corpus.questions, key=lambda question: question.page):
        asked[question.page, question.page_end].append(question)
    pages: list[Tokens] = []
    examples: dict[Any, list[Examples]] = collections.defaultdict(list)
    questions: dict[Any, list[Question]] = collections.defaultdict(list)
    token_count = fact_count = 0
    for group in tqdm(asked.values(), "Preparing", unit="page", leave=False, disable=None):
        try:
            page = index_page(corpus.page_of(group[0]), vocabulary, config)
        except InputError as error:
            raise InputError(f"question {group[0].id}: {error}") from None
        for split in dict.fromkeys(question.split for question in group):
            members = [question for question in group if question.split == split]
            rows = stack([make_example(page, question, vocabulary, config) for question in members])
            rows.facts[rows.facts != ABSENT] += fact_count
            examples[split].append(rows)
            questions[split] += members
        pages.append(page.tokens._replace(fact_start=page.tokens.fact_start + token_count))
        token_count += len(page.tokens.token)
        fact_count += len(page.tokens.fact_start)
    tokens = Tokens(*map(np.concatenate, zip(*pages, strict=True)))
    used = {question.page for question in corpus.questions}
    kept = [page if number in used else "" for number, page in enumerate(corpus.pages)]
    texts, outlines = Strings.of(kept), Strings.of(json.dumps(outline_of(page)) for page in kept)
    splits = {}
    for name, parts in examples.items():
        stored = Strings.of(json.dumps(vars(question)) for question in questions[name])
        splits[name] = Split(tokens, texts, stack(parts), stored, outlines)
    return splits
