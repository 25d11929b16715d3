"""From raw files to prepared data, cached by content and options."""

import collections
import functools
import importlib.metadata
from pathlib import Path
from typing import Any

from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.corpus import Corpus, answer_class
from dmn_prep.document import outline_of
from dmn_prep.downloads import data_folder
from dmn_prep.files import cache_dir, checksum, code_version, digest, making, staged, write_json
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.sources.probes import teaches_abstention, with_probes
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.store.prepared import FORMAT, MANIFEST, Prepared, checksums, save_splits
from dmn_prep.store.summary import summarise
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vectors import check_vectors_file, vectors_file
from dmn_prep.text.vocabulary import Vocabulary, build_vocabulary, identity, save_vocabulary
from dmn_prep.text.words import question_words, words_of

LIBRARIES = ("numpy", "PyStemmer", "rapidfuzz", "regex", "sentencex", "tokenizers")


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
    corpus = load_dataset(data, files) if data.data or data.mixture else None
    if vocabulary is None and text.tokens == "pieces":
        vocabulary = WordPieces.latest(text.pretrained, pretrained_dir)
    vectors = vectors_file(text.vectors, folder) if vocabulary is None else None
    key = digest(
        [_preparation_version(), data.fixed(), text.fixed(), vocabulary and identity(vocabulary)],
        corpus and [(page, outline_of(page)) for page in corpus.pages],
        corpus and [vars(question) for question in corpus.questions],
        [checksum(path) for path in [*([] if corpus else files.values()), vectors] if path],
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
    has_mismatches = teaches_abstention(corpus.questions)
    probed = with_probes(corpus) if text.is_ranked and not has_mismatches else corpus
    splits = encode_corpus(probed, vocabulary, text)
    manifest: dict[str, Any] = {"format": FORMAT, "corpus_hash": corpus.hash()}
    # Unlike the cache's key, this stays the same when a later release adds a setting.
    manifest["hash"] = digest(manifest["corpus_hash"], identity(vocabulary))
    manifest |= {"data": vars(data), "text": vars(text)}
    manifest["summary"] = summarise(splits)
    with staged(target) as draft:
        save_splits(splits, draft)
        save_vocabulary(vocabulary, draft, with_vectors=True)
        write_json(draft / MANIFEST, manifest | {"checksums": checksums(draft)})


def _whole_words(corpus: Corpus, config: TextConfig, vectors: Path | None) -> Vocabulary:
    counts: collections.Counter[str] = collections.Counter()
    for number in {question.page for question in corpus.questions}:
        page = corpus.pages[number]
        counts.update(words_of(page if config.verbatim else page.lower(), config.punctuation))
    training = [question for question in corpus.questions if question.split == "train"]
    for question in training:
        counts.update(question_words(question.text, config.punctuation, config.verbatim))
    answers = (answer_class(a, config.verbatim) for q in training for a in q.answers[:1])
    return build_vocabulary(counts, answers, config.min_count, vectors, config.verbatim)


@functools.cache
def _preparation_version() -> str:
    """Changes with any code, ours or a library's, that could make other arrays of the same text."""
    return digest(
        code_version("dmn_prep"), [importlib.metadata.version(name) for name in LIBRARIES]
    )
