"""Training on several sources, with questions made from templates and made unanswerable."""

import collections
import gzip
import json
import random

import pytest

from dmn_jax import InputError, Reader, evaluate, train
from dmn_jax.answering import display
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.corpus import Corpus, Question, find_answer
from dmn_prep.pages.load import page_text
from dmn_prep.prepare import prepare
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.sources.formats import read_corpus
from dmn_prep.sources.mixture import mix
from dmn_prep.sources.templated import chained, questions_about
from dmn_prep.sources.unanswerable import with_unanswerable
from dmn_prep.text.layout import as_document
from samples import MATERIALS, THINGS, town_rows, write_rows


def source(name, splits, title=""):
    pages = [as_document(f"{name} {n} " + "word " * 700, title) for n in range(len(splits))]
    questions = [Question(name, f"{name}{n}", n, ("word",), split=s) for n, s in enumerate(splits)]
    return Corpus(pages, questions)


def test_natural_questions_are_read_as_mrqa_packs_them(tmp_path):
    def passage(n):
        found = {"text": "Ann", "char_spans": [[4, 6]]}
        asked = {"qid": str(n), "question": f"who built mill {n}", "answers": ["Ann"]}
        context = f"<P> Ann built mill {n} . </P>"
        return {"context": context, "qas": [asked | {"detected_answers": [found]}]}

    lines = [{"header": {"dataset": "NaturalQuestionsShort"}}, *map(passage, range(50))]
    (path := tmp_path / "nq/NaturalQuestionsShort.jsonl.gz").parent.mkdir()
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    corpus = load_dataset(DataConfig("nq"), source_files(DataConfig("nq"), tmp_path))
    assert collections.Counter(q.split for q in corpus.questions) == {"train": 48, "valid": 2}
    assert all(corpus.pages[q.page].startswith("Ann", q.answer_starts[0]) for q in corpus.questions)


def test_sources_get_their_shares_and_a_small_one_is_repeated_evenly():
    parts = [
        (source("big", ["train"] * 50 + ["valid", "test"]), 3),
        (source("few", ["train"] * 4), 1),
    ]
    questions = mix(parts, 40, seed=0).questions
    drawn = collections.Counter((q.text, q.split) for q in questions)
    assert drawn == {("big", "train"): 30, ("few", "train"): 10, ("big", "valid"): 1}
    repeats = collections.Counter(q.id for q in questions)
    assert {repeats[f"few{n}"] for n in range(4)} == {2, 3} and max(repeats.values()) == 3


def test_a_page_that_one_source_tests_on_is_not_trained_on_in_another():
    other = source("other", ["train"]) + source("revised", ["train"], title="Oak")
    mixed = mix([(source("own", ["train", "test"], title="oak"), 1), (other, 1)], 10, seed=0)
    assert {question.text for question in mixed.questions} == {"own", "other"}


@pytest.mark.parametrize(
    ("part", "message"),
    [("squad", "SOURCE:WEIGHT"), ("squad:0", "SOURCE:WEIGHT"), ("missing.csv:1", "nor here")],
)
def test_a_wrong_source_is_named(part, message, tmp_path):
    with pytest.raises(InputError, match=message):
        source_files(DataConfig(mixture=(part,)), tmp_path)


def test_squad2_in_the_data_folder_is_used_with_its_unanswerable_questions(tmp_path):
    def article(n):
        asked = [{"id": f"{n}", "question": "who", "answers": [], "is_impossible": True}]
        return {"title": f"T{n}", "paragraphs": [{"context": f"Page {n}.", "qas": asked}]}

    (tmp_path / "squad").mkdir()
    for name, numbers in (("train", range(25)), ("dev", range(25, 27))):
        data = json.dumps({"data": [article(n) for n in numbers]})
        (tmp_path / f"squad/{name}-v2.0.json").write_text(data)
    config = DataConfig("squad2")
    questions = load_dataset(config, source_files(config, tmp_path)).questions
    counts = collections.Counter((q.split, q.answers) for q in questions)
    assert counts == {("train", ()): 24, ("valid", ()): 1, ("test", ()): 2}


def test_a_question_made_unanswerable_cannot_read_its_answer(tmp_path):
    rows = town_rows(40)
    rows = [row | {"page": row["page"] + " It rains." * 30} for row in rows]
    corpus = read_corpus(write_rows(tmp_path / "towns.jsonl", rows)).as_split("train")
    answers = {f"{q.id}-unanswerable": q.answers[0] for q in corpus.questions}
    made = with_unanswerable(corpus, 0.5, seed=0).questions[len(rows) :]
    assert len(made) == len(rows) // 2 and {bool(q.hidden) for q in made} == {True, False}
    for question in made:
        places = find_answer(answers[question.id], corpus.pages[question.page])
        assert not question.answers and set(places) == set(question.hidden)


def test_templated_questions_have_their_own_subjects_values(tmp_path):
    rng, truth = random.Random(0), {}
    for town in (f"Town{letter}" for letter in "abcdefghijklmnopqrst"):
        rows = []
        for thing in THINGS:
            cells = [f"{town}{thing}", str(rng.randint(100, 999)), rng.choice(MATERIALS)]
            truth[cells[0]] = cells[1:]
            rows.append("| " + " | ".join(cells) + " |")
        table = "\n".join(["| Name | Steps | Material |", "|---|---|---|", *rows])
        (tmp_path / f"{town}.md").write_text(
            f"# {town}\n\n{town} is a small fishing port.\n\n{table}\n"
        )
    corpus, kinds = questions_about(tmp_path, seed=0), collections.Counter()
    for question in corpus.questions:
        page, named = corpus.pages[question.page], [key for key in truth if key in question.text]
        if named and question.answers:
            assert question.answers[0] == truth[named[0]]["material" in question.text]
            assert page.startswith(question.answers[0], question.answer_starts[0])
            kinds["table" if page.page_title else "notes"] += 1
        elif named:
            assert named[0] not in page
            kinds["unanswerable"] += 1
        kinds["definition"] += question.answers == ("a small fishing port",)
    assert min(kinds[kind] for kind in ("table", "notes", "unanswerable", "definition")) >= 5


@pytest.mark.slow
def test_a_pointer_learns_yes_no_and_to_decline(pointer, pretrained_dir, tmp_path, capsys):
    rng, verdicts, silent = random.Random(1), [], []
    for row in town_rows(250, seed=1):
        if "made of" in row["question"]:
            material = rng.choice([row["answer"], rng.choice(MATERIALS)])
            material = (
                material if material == row["answer"] or material not in row["page"] else "tin"
            )
            asked = row["question"].replace("What is", "Is").replace("?", f" {material}")
            verdicts.append(
                row | {"question": asked, "answer": "yes" if material == row["answer"] else "no"}
            )
        else:
            thing = rng.choice([thing for thing in THINGS if thing not in row["page"]])
            silent += [
                row,
                {"question": f"When was the {thing} built?", "answer": "", "page": row["page"]},
            ]
    local = f"--pretrained_dir={pretrained_dir}"
    flags = [f"--init_from={pointer}", "--kinds", "--context", "--mixture_size=3000", local]
    for name, rows in (("verdicts", verdicts), ("silent", silent)):
        flags.append(f"--mixture={write_rows(tmp_path / f'{name}.jsonl', rows)}:1")
    flags += ["--epochs=3", "--decay_epochs=3", "--learning_rate=0.005", "--keep=last"]
    train.main([*flags, "--made_unanswerable=0", f"--run_dir={tmp_path / 'run'}"])
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert result["best"]["valid_exact_match"] > result["base"]["valid_exact_match"] + 20
    assert "before fine-tuning" in printed.err

    evaluate.main([f"--checkpoint={tmp_path / 'run'}", "--split=valid", "--json", local])
    scores = json.loads(capsys.readouterr().out)
    assert min(scores[k] for k in ("declines_unanswerable", "yes_no_decided", "yes_no_right")) > 80

    text = "The mill is made of oak. The gate was built in 1650. The gate is made of iron."
    page = Reader.load(tmp_path / "run", pretrained_dir).read(as_document(text, "Town"))
    asked = ["is the mill made of oak", "is the mill made of clay", "when was the tower built"]
    answers = page.ask_many([*asked, "when was the gate built"], threshold=0.5)
    assert [(a.kind, a.text, a.start) for a in answers] == [
        ("yes", "yes", None),
        ("no", "no", None),
        ("none", None, None),
        ("span", "1650", text.index("1650")),
    ]
    assert all(fact.text for fact in answers[0].facts) and len(answers[0].attention) == 3
    unsure = page.ask(asked[0], threshold=1.1)
    assert (unsure.kind, unsure.undecided) == ("none", True) and unsure.evidence in text
    assert display.as_text(unsure, False).startswith("Undecided")

    tuning = train.parse_flags([f"--init_from={tmp_path / 'run'}", "--data=mine.csv"])
    assert train.Job.read(tuning).settings.data.made_unanswerable > 0


@pytest.mark.parametrize(("share", "has_probes"), [(0, True), (0.01, True), (0.5, False)])
def test_a_mixture_always_has_something_to_learn_abstention_from(
    share, has_probes, tmp_path, pretrained_dir
):
    rows = write_rows(tmp_path / "towns.jsonl", town_rows(300))
    data = DataConfig(mixture=(f"{rows}:1",), mixture_size=50, made_unanswerable=share)
    assert prepare(data, TextConfig(), pretrained_dir=pretrained_dir).has("probes") == has_probes


def test_a_templated_two_step_question_leads_through_a_name_to_its_answer():
    def box(title, **cells):
        rows = "".join(f"<tr><th>{label}<td>{value}" for label, value in cells.items())
        return page_text(f"<h1>{title}</h1><table class=infobox>{rows}</table>".encode(), "a.html")

    table = page_text(b"Town,Mills\nAsh,4\nOak,5\nElm,6\n", "a.csv")
    documents = [box("Harlow", Architect="Maud Ferreira", Arches="11"), table]
    documents.append(box("Ida Lund", Born="3 May 1851, Porto", Height="170 cm"))
    pages = (made for seed in range(10) for made in chained.pages(documents, random.Random(seed)))
    made = [(page, one) for _, page, some in pages for one in some]
    steps = [(page, one) for page, one in made if one.place and one.lead]
    assert {page[slice(*one.place)] for page, one in steps} >= {"3 May 1851", "170 cm"}
    for page, one in steps:
        assert "Harlow" in one.text and "Maud" not in one.text
        assert "Maud Ferreira" in page[slice(*one.lead)]
        assert page.context_at(one.place[0]).headings == ("Maud Ferreira",)
    assert all(page.count("Maud") == 1 for page, one in made if not one.place)
