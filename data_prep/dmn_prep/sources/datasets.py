"""The built-in data sets and the user's own, as corpora with every question in a split."""

import collections
import dataclasses
from pathlib import Path

from dmn_prep import downloads
from dmn_prep.cli import note
from dmn_prep.config import MIXABLE, SPLITS, DataConfig
from dmn_prep.corpus import Corpus, Question, answer_class
from dmn_prep.errors import InputError
from dmn_prep.sources import babi_tasks
from dmn_prep.sources.errands import generate_errands
from dmn_prep.sources.formats import read_corpus
from dmn_prep.sources.keywords import with_keywords
from dmn_prep.sources.mixture import mix
from dmn_prep.sources.splits import EIGHTY_TEN_TEN, by_page, by_question, by_wording, divide
from dmn_prep.sources.stories import generate_stories
from dmn_prep.sources.templated import questions_about
from dmn_prep.sources.two_step import joined_in_pairs
from dmn_prep.sources.unanswerable import with_unanswerable
from dmn_prep.text.words import words_of

DS1_QUESTIONS = 3_300
DS3_ANSWER_COUNT = 10
SQUAD_VALIDATION_SHARE = 0.04
STORIES = 5_000
PUBLIC = {
    "squad": {"train": downloads.SQUAD_TRAIN, "test": downloads.SQUAD_DEV},
    "squad2": {"train": downloads.SQUAD2_TRAIN, "test": downloads.SQUAD2_DEV},
    "squad_two_step": {"train": downloads.SQUAD_TRAIN, "test": downloads.SQUAD_DEV},
    "nq": {"train": downloads.NATURAL_QUESTIONS},
}


def source_files(config: DataConfig, folder: Path) -> dict[str, Path]:
    """The files that a data set is made from, by the split they feed; downloads missing ones."""
    if config.data:
        named = zip(SPLITS, (config.data, config.valid_data, config.test_data), strict=True)
        return {split: Path(name).expanduser() for split, name in named if name}
    if config.mixture:
        return {
            f"{name}:{split}": path
            for name in config.parts()
            for split, path in _part_files(name, folder).items()
        }
    if config.dataset == "stories":
        return {}
    if config.dataset == "babi":
        return babi_tasks.task_files(config, folder)
    public = PUBLIC.get(config.dataset, {"train": downloads.SQUAD_TRAIN})
    return {split: downloads.fetch(download, folder) for split, download in public.items()}


def _part_files(name: str, folder: Path) -> dict[str, Path]:
    if name in MIXABLE:
        return source_files(DataConfig(name), folder)
    for path in (Path(name).expanduser(), folder / name):
        if path.exists():
            return {"train": path}
    raise InputError(f"--mixture: {name} is not {', '.join(MIXABLE)}, nor here, nor in {folder}")


def load_dataset(config: DataConfig, files: dict[str, Path]) -> Corpus:
    if config.mixture:
        parts = [(_load_part(config, name, files), w) for name, w in config.parts().items()]
        corpus = mix(parts, config.mixture_size, config.split_seed)
    elif config.dataset == "babi" and not config.data:
        corpus = babi_tasks.load_tasks(files, config.valid_share)
        corpus += generate_errands(config.errands, config.valid_share, config.split_seed)
    else:
        corpus = _load_and_split(config, files)
    if config.max_examples:
        corpus = _sample(corpus, config.max_examples, config.split_seed)
    corpus = with_keywords(corpus, config.made_keywords, config.split_seed)
    return with_unanswerable(corpus, config.made_unanswerable, config.split_seed)


def _load_part(config: DataConfig, name: str, files: dict[str, Path]) -> Corpus:
    own = {split: files[key] for split in SPLITS if (key := f"{name}:{split}") in files}
    if own["train"].is_dir():
        return questions_about(own["train"], config.split_seed)
    source = DataConfig(name) if name in MIXABLE else DataConfig(data=name)
    return _load_and_split(dataclasses.replace(source, split_seed=config.split_seed), own)


def _load_and_split(config: DataConfig, files: dict[str, Path]) -> Corpus:
    seed = config.split_seed
    corpus = read_corpus(files["train"]) if files else generate_stories(STORIES, seed)
    if config.data:
        questions = _split_own(corpus.questions, files, seed)
    elif config.dataset == "stories":
        questions = divide(corpus.questions, EIGHTY_TEN_TEN, by_page, seed)
    elif config.dataset in PUBLIC:
        shares = {"train": 1 - SQUAD_VALIDATION_SHARE, "valid": SQUAD_VALIDATION_SHARE}
        questions = divide(corpus.questions, shares, by_page, seed)
    else:
        one_word = [q for q in corpus.questions if len(words_of(q.answers[0], False)) == 1]
        questions = {"ds1": _ds1, "ds2": _ds2, "ds3": _ds3}[config.dataset](one_word, seed)
    corpus = Corpus(corpus.pages, questions)
    for split in ("valid", "test"):
        if split in files:
            corpus += read_corpus(files[split]).as_split(split)
    return joined_in_pairs(corpus) if config.dataset == "squad_two_step" else corpus


def _ds1(questions: list[Question], seed: int) -> list[Question]:
    """The pages with the most questions. As in the paper, a page may be in several splits."""
    pages, total = set(), 0
    for page, count in collections.Counter(q.page for q in questions).most_common():
        if total + count / 2 > DS1_QUESTIONS:
            break
        pages.add(page)
        total += count
    return divide([q for q in questions if q.page in pages], EIGHTY_TEN_TEN, by_question, seed)


def _ds2(questions: list[Question], seed: int) -> list[Question]:
    return divide(questions, EIGHTY_TEN_TEN, by_page, seed)


def _ds3(questions: list[Question], seed: int) -> list[Question]:
    counts = collections.Counter(answer_class(q.answers[0]) for q in questions)
    common = {answer for answer, count in counts.items() if count > DS3_ANSWER_COUNT}
    return [q for q in _ds2(questions, seed) if answer_class(q.answers[0]) in common]


def _split_own(questions: list[Question], files: dict[str, Path], seed: int) -> list[Question]:
    """Keeps the splits that the user gave, and holds out pages for those still needed."""
    path, given = files["train"], {q.split for q in questions}
    if None in given and len(given) > 1:
        lacking = next(q.id for q in questions if q.split is None)
        raise InputError(f"{path}, question {lacking}: has no split, though others have one")
    if given == {None} and len(files) == 1:
        shares = EIGHTY_TEN_TEN
    elif "valid" in given or "valid" in files:
        shares = {"train": 1.0}
    else:
        shares = {"train": 0.9, "valid": 0.1}
    training = [q for q in questions if q.split in (None, "train")]
    if not training:
        raise InputError(f"{path}: no question is in the train split")
    pages = len({q.page for q in training})
    group = by_page if pages >= len(shares) else by_wording
    if (count := len(set(map(group, training)))) < len(shares):
        raise InputError(f"{path}: {count} question(s) cannot be split into {', '.join(shares)}")
    if group is by_wording:
        note(f"{path}: has {pages} page(s), so its scores will say nothing of other pages")
    held_out = [q for q in questions if q.split in ("valid", "test")]
    return divide(training, shares, group, seed) + held_out


def _sample(corpus: Corpus, count: int, seed: int) -> Corpus:
    splits = (Corpus([], [q for q in corpus.questions if q.split == split]) for split in SPLITS)
    return Corpus(corpus.pages, [q for some in splits for q in some.sample(count, seed).questions])
