"""The paper's baseline (section 4): a window slides over the page, scored by IDF.

It counts as right when the best window contains the answer.

python -m dmn_jax.baseline --dataset=ds3
"""

import collections
import json

import numpy as np

from dmn_jax.scoring.measures import percent
from dmn_prep import cli
from dmn_prep.config import SPLITS, DataConfig
from dmn_prep.corpus import Corpus
from dmn_prep.downloads import data_folder
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.text.words import split_words, words_of

WIDTHS = {"window_3": 3, "window_5": 5, "window_question": None}


class Windows:
    """A whole page's words. For IDF, its sentences are the documents."""

    def __init__(self, page: str) -> None:
        words = split_words(page, punctuation=False)
        self.ends = words.end
        self.words = [words.forms[number].lower() for number in words.form]
        self.positions = collections.defaultdict(list)
        for position, word in enumerate(self.words):
            self.positions[word].append(position)
        sentences = len(set(words.sentence))
        self.idf = {
            word: np.log(sentences / len(set(words.sentence[positions])))
            for word, positions in self.positions.items()
        }

    def best(self, question: list[str], width: int, page_end: int | None = None) -> list[str]:
        """The first window whose words in common with the question have the highest total IDF."""
        visible = len(self.words) if page_end is None else self.ends.searchsorted(page_end, "right")
        scores = np.zeros(max(visible - width, 0) + 1)
        for word in sorted(set(question) & self.positions.keys()):
            starts = (np.array(self.positions[word])[:, None] - np.arange(width)).ravel()
            scores[np.unique(starts[(starts >= 0) & (starts < len(scores))])] += self.idf[word]
        start = int(scores.argmax())
        return self.words[start : min(start + width, visible)]


def window_accuracy(corpus: Corpus) -> dict[str, dict[str, float]]:
    """Percent right, by split and by window."""
    pages = {number: Windows(corpus.pages[number]) for number in {q.page for q in corpus.questions}}
    hits: dict[tuple[str | None, str], list[bool]] = collections.defaultdict(list)
    for question in corpus.questions:
        asked = words_of(question.text.lower(), punctuation=False)
        answers = [" ".join(words_of(a.lower(), punctuation=False)) for a in question.answers]
        for name, width in WIDTHS.items():
            window = " ".join(
                pages[question.page].best(asked, width or len(asked), question.page_end)
            )
            hits[question.split, name].append(any(f" {a} " in f" {window} " for a in answers))
    splits = [split for split in SPLITS if (split, "window_3") in hits]
    return {split: {name: percent(hits[split, name]) for name in WIDTHS} for split in splits}


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, DataConfig, cli.Folders, shares_flagfiles=True)
    config, folder = flags.read(DataConfig), data_folder(flags.read(cli.Folders).data_dir)
    for split, row in window_accuracy(load_dataset(config, source_files(config, folder))).items():
        print(json.dumps({"split": split, **row}))


if __name__ == "__main__":
    cli.run(main)
