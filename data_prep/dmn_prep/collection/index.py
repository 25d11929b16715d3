"""A tantivy index with an entry for each document, ranked by BM25 on its title, lead and body."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Filter, Occur, Query

from dmn_prep.collection.library import Hit, Library
from dmn_prep.document import Document
from dmn_prep.retrieval.ranking import is_content
from dmn_prep.retrieval.spelling import slips_of

BOOSTS = {"title": 0.5, "lead": 0.7, "body": 1.0}
LEAD_CHARACTERS = 600
# Every document gets this much, since a reader can follow a synonym that the search cannot.
LEAST_SCORE = 1.0
WRITER_BYTES = 100_000_000


class Entry(NamedTuple):
    title: str
    lead: str
    body: str

    @classmethod
    def of(cls, document: Document) -> "Entry":
        name = "" if document.source is None else Path(document.source).stem.replace("_", " ")
        title = " ".join(dict.fromkeys(f"{document.page_title} {name}".lower().split()))
        start = next((block.start for block in document.blocks if block.kind == "paragraph"), 0)
        texts = title, document[start : start + LEAD_CHARACTERS], document
        return cls(*map(_encodable, texts))


class Index:
    def __init__(self, folder: Path | None = None) -> None:
        """With no folder it is held in memory."""
        builder = tantivy.SchemaBuilder()
        builder.add_bytes_field("source", stored=True, indexed=True)
        for field in BOOSTS:
            builder.add_text_field(field, tokenizer_name="stems", index_option="freq")
        self._schema, self._stems = builder.build(), _analyzer()
        self._index = tantivy.Index(self._schema, str(folder) if folder else None)
        self._index.register_tokenizer("stems", self._stems)
        self._index.config_reader("manual")

    def update(self, entries: Iterable[tuple[str, Entry | None]]) -> None:
        """Replaces each source's entry, or removes it; all of them, or none if it is stopped."""
        with self._index.writer(WRITER_BYTES) as writer:
            for source, entry in entries:
                key = source.encode(errors="surrogatepass")
                writer.delete_documents_by_query(Query.term_query(self._schema, "source", key))
                if entry:
                    document = tantivy.Document(**entry._asdict())
                    document.add_bytes("source", key)
                    writer.add_document(document)
        self._index.reload()

    def __len__(self) -> int:
        return self._index.searcher().num_docs

    def search(self, words: list[str], count: int) -> list[Hit]:
        searcher, schema = self._index.searcher(), self._schema
        parts = [Query.const_score_query(Query.all_query(), LEAST_SCORE)]
        for stem in sorted({self._stem(word, searcher) for word in words if is_content(word)}):
            for field, boost in BOOSTS.items():
                parts.append(
                    Query.boost_query(Query.term_query(schema, field, stem, "freq"), boost)
                )
        query = Query.boolean_query([(Occur.Should, part) for part in parts])
        return [
            Hit(searcher.doc(address)["source"][0].decode(errors="surrogatepass"), score)
            for score, address in searcher.search(query, count, count=False).hits
        ]

    def _stem(self, word: str, searcher: tantivy.Searcher) -> str:
        """Of a word that no document has, that of the commonest word one slip away."""
        count = functools.partial(searcher.doc_freq, "body")
        stem = max(self._stems.analyze(_encodable(word)), key=len, default="")
        if count(stem) or searcher.doc_freq("title", stem):
            return stem
        return max([stem, *self._stems.analyze(" ".join(slips_of(word)))], key=count)


class Held(Library):
    """Documents that are in memory already, each with a source of its own."""

    def __init__(self, documents: list[Document]) -> None:
        self.documents = {str(document.source): document for document in documents}
        self._index = Index()
        self._index.update((source, Entry.of(d)) for source, d in self.documents.items())

    def search(self, words: list[str], count: int) -> list[Hit]:
        return self._index.search(words, count)

    def load(self, source: str) -> Document:
        return self.documents[source]


def _encodable(text: str) -> str:
    return re.sub(r"[\ud800-\udfff]", " ", text)


def _analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (Filter.remove_long(64), Filter.lowercase(), Filter.ascii_fold()):
        builder = builder.filter(step)
    return builder.filter(Filter.stemmer("english")).build()
