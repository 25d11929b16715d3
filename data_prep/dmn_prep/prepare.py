"""From raw files to prepared data, cached by content and options."""

import collections
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from dmn_prep.arrays import ABSENT, LOST, Examples, Tokens, stack
from dmn_prep.config import SPLITS, DataConfig, TextConfig
from dmn_prep.corpus import Corpus, Question, answer_class
from dmn_prep.downloads import data_folder
from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir, digest, making, staged, write_json
from dmn_prep.retrieval.indexing import make_facts
from dmn_prep.retrieval.selection import make_example
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.sources.probes import with_probes
from dmn_prep.store.prepared import FORMAT, MANIFEST, Prepared, Split, Strings, save_splits
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vectors import check_vectors_file, vectors_file
from dmn_prep.text.vocabulary import Vocabulary, build_vocabulary, identity, save_vocabulary
from dmn_prep.text.words import question_words, split_words, words_of

SHOWN_MISSING = 5


def prepare(
    data: DataConfig,
    text: TextConfig,
    data_dir: str | Path = "",
    pretrained_dir: str | Path = "",
    vocabulary: Vocabulary | None = None,
) -> Prepared:
    """A given `vocabulary`, such as that of a model to fine-tune, is used as it is."""
    folder = data_folder(data_dir)
    if vocabulary is None and text.tokens == "words":
        check_vectors_file(text.vectors)
    files = source_files(data, folder)
    # A table may name page files, so only its parsed content tells whether it has changed.
    corpus = load_dataset(data, files) if data.data else None
    if vocabulary is None and text.tokens == "pieces":
        vocabulary = WordPieces.latest(text.pretrained, pretrained_dir)
    vectors = vectors_file(text.vectors, folder) if vocabulary is None else None
    key = digest(
        [FORMAT, data.fixed(), text.fixed(), vocabulary and identity(vocabulary)],
        corpus and corpus.hash(),
        [_checksum(path) for path in [*([] if corpus else files.values()), vectors] if path],
    )
    target = cache_dir() / "prepared" / key
    with making(target) as is_missing:
        if is_missing:
            corpus = corpus or load_dataset(data, files)
            _write(target, corpus, vocabulary or _whole_words(corpus, text, vectors), data, text)
    prepared = Prepared(target, pretrained_dir)
    prepared.data_config, prepared.text_config = data, text  # the same content may have moved
    return prepared


def _write(
    target: Path, corpus: Corpus, vocabulary: Vocabulary, data: DataConfig, text: TextConfig
) -> None:
    probed = with_probes(corpus) if text.selection == "ranked" else corpus
    splits = encode_corpus(probed, vocabulary, text)
    manifest: dict[str, Any] = {"format": FORMAT, "corpus_hash": corpus.hash()}
    # Unlike the cache's key, this stays the same when a later release adds a setting.
    manifest["hash"] = digest(manifest["corpus_hash"], identity(vocabulary))
    manifest |= {"data": vars(data), "text": vars(text)}
    manifest["summary"] = {name: summarise(splits[name]) for name in SPLITS if name in splits}
    with staged(target) as draft:
        save_splits(splits, draft)
        save_vocabulary(vocabulary, draft, with_vectors=True)
        write_json(draft / MANIFEST, manifest)


def encode_corpus(corpus: Corpus, vocabulary: Vocabulary, config: TextConfig) -> dict[str, Split]:
    """Each split's examples, grouped by page."""
    asked = collections.defaultdict(list)
    for question in corpus.questions:
        asked[question.page].append(question)
    pages: list[Tokens] = []
    examples: dict[Any, list[Examples]] = collections.defaultdict(list)
    questions: dict[Any, list[Question]] = collections.defaultdict(list)
    token_count = fact_count = 0
    for number in tqdm(sorted(asked), "Preparing", unit="page", leave=False, disable=None):
        text = corpus.pages[number]
        try:
            page = make_facts(text, split_words(text, config.punctuation), vocabulary, config)
        except InputError as error:
            raise InputError(f"question {asked[number][0].id}: {error}") from None
        for split in dict.fromkeys(question.split for question in asked[number]):
            members = [question for question in asked[number] if question.split == split]
            rows = stack([make_example(page, question, vocabulary, config) for question in members])
            rows.facts[rows.facts != ABSENT] += fact_count
            examples[split].append(rows)
            questions[split] += members
        pages.append(page.tokens._replace(fact_start=page.tokens.fact_start + token_count))
        token_count += len(page.tokens.token)
        fact_count += len(page.tokens.fact_start)
    tokens = Tokens(*map(np.concatenate, zip(*pages, strict=True)))
    texts = Strings.of(page if n in asked else "" for n, page in enumerate(corpus.pages))
    return {
        name: Split(
            tokens, texts, stack(rows), Strings.of(json.dumps(vars(q)) for q in questions[name])
        )
        for name, rows in examples.items()
    }


def summarise(split: Split) -> dict[str, Any]:
    examples = split.examples
    missing = split.answers_not_in_page()
    questions = [split.question(row) for row in range(len(split))]
    is_supported = np.array([bool(question.support) for question in questions])
    return {
        "examples": len(split),
        "pages": len({question.page for question in questions}),
        "support_lost": int((examples.support[is_supported] == LOST).any(1).sum()),
        "answer_kept": round(100 * float(examples.answer_kept.mean()), 2),
        "answer_in_vocabulary": round(100 * float((examples.answer != ABSENT).mean()), 2),
        "answer_not_in_page": len(missing),
        "first_not_in_page": missing[:SHOWN_MISSING],
    }


def _whole_words(corpus: Corpus, config: TextConfig, vectors: Path | None) -> Vocabulary:
    counts: collections.Counter[str] = collections.Counter()
    for number in {question.page for question in corpus.questions}:
        page = corpus.pages[number]
        counts.update(words_of(page if config.verbatim else page.lower(), config.punctuation))
    training = [question for question in corpus.questions if question.split == "train"]
    for question in training:
        counts.update(question_words(question.text, config.punctuation, config.verbatim))
    answers = (answer_class(question.answers[0], config.verbatim) for question in training)
    return build_vocabulary(counts, answers, config.min_count, vectors, config.verbatim)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
