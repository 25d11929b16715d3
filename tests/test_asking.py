"""`ask` and `Reader`, on models trained here: no hub and no real data are needed."""

import io
import json
import os
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_jax import InputError, Reader, ask, export, train
from dmn_jax.answering import engine
from samples import MATERIALS, metrics_of, town_rows, write_rows

STORY = (
    "The fox went to the barn.\r\nThe owl ran to the hill.\r\nThe fox came back to the pond.\r\n"
)
TOWN = "The gate is made of red brick. The mill was built in 1875. The mill is made of slate."


@pytest.fixture
def story(tmp_path):
    (tmp_path / "story.txt").write_bytes(STORY.encode("utf-8-sig"))
    return f"--page={tmp_path / 'story.txt'}"


@pytest.fixture(scope="module")
def reader(pointer, pretrained_dir):
    return Reader.load(pointer, pretrained_dir)


def test_a_vocabulary_model_answers_with_its_gates(quickstart, story, capsys):
    ask.main(
        [f"--checkpoint={quickstart}", story, "--json", "where is the fox", "Where is the owl?"]
    )
    fox, owl = map(json.loads, capsys.readouterr().out.splitlines())
    assert (fox["answer"], fox["start"], fox["end"], owl["answer"]) == ("pond", None, None, "hill")
    assert fox["evidence"] == "The fox came back to the pond"
    assert [len(gates) for gates in fox["attention"]] == [2, 2, 2]
    assert [STORY[f["start"] : f["end"]] for f in fox["facts"]] == [f["text"] for f in fox["facts"]]


def test_with_no_question_it_prompts(quickstart, story, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n???\nwhere is the owl\n"))
    ask.main([f"--checkpoint={quickstart}", story])
    out, err = capsys.readouterr()
    assert out.startswith("hill  (confidence")
    assert "  hop 1  hop 2  fact" in out
    assert err == "error: input: the question is empty\n"


def test_a_typed_story_is_answered_and_its_unknown_words_named(quickstart, capsys, monkeypatch):
    typed = "The fox went to the barn. the fox ran to the pond\nWhere is the fox?\n\n"
    typed += (
        "Where is the fox?\nThe fox went to the hill. The Yak flew to the barn. Where is Zed?\n"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    ask.main([f"--checkpoint={quickstart}", "--json"])
    out, err = capsys.readouterr()
    first, second = map(json.loads, out.splitlines())
    assert (first["answer"], first["unknown_words"], len(first["facts"])) == ("pond", [], 2)
    assert (second["unknown_words"], len(second["facts"])) == (["zed", "Yak", "flew"], 2)
    assert err == "error: tell the story before asking about it\n"
    ask.main(
        [f"--checkpoint={quickstart}", "--story=The owl flew to the hill.", "where is the owl"]
    )
    assert "\nUnknown to this model: flew\n" in capsys.readouterr().out
    with pytest.raises(InputError, match="type a story, then a question"):
        ask.main([f"--checkpoint={quickstart}", "where is the owl"])


def test_a_pointer_learns_spans_and_answers_with_offsets(pointer, reader):
    assert json.loads((pointer / "result.json").read_text())["exact_match"] > 95
    page = reader.read(TOWN)
    answer = page.ask("What is the gate made of?", top_k=3, threshold=0)
    assert answer.text == page.text[answer.start : answer.end] == "red brick"
    assert answer.evidence == "The gate is made of red brick."
    assert answer.attention.argmax(0)[-1] == 0
    assert [o.confidence for o in answer.options] == sorted(
        (o.confidence for o in answer.options), reverse=True
    )
    assert page.ask("what is the gate made of").confidence == answer.confidence


def test_abstaining_still_shows_the_evidence(pointer, pretrained_dir, tmp_path, capsys):
    (tmp_path / "town.txt").write_text(TOWN.replace("built", "built \x1b"))
    flags = [f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", "--threshold=1"]
    flags += [f"--page={tmp_path / 'town.txt'}", "when was the mill built"]
    ask.main(flags)
    out = capsys.readouterr().out
    assert "does not seem to say" in out
    assert "The mill was built in [1875]." in out
    ask.main([*flags, "--json"])
    line = json.loads(capsys.readouterr().out)
    assert (line["answer"], line["start"], line["options"][0]["text"]) == (None, None, "1875")


ANY_TEXT = st.text(st.one_of(st.characters(), st.sampled_from(list("ab1 .\n\r\u0301\u200b\udc80"))))


@given(ANY_TEXT, ANY_TEXT)
def test_offsets_hold_for_any_unicode(reader, text, question):
    page = reader.read(text + " mill")
    answer = page.ask(question + " when", top_k=5, threshold=0)
    assert answer.text and page.text[answer.start : answer.end] == answer.text
    assert 0 <= answer.confidence <= 1
    for option in answer.options:
        assert option.evidence.start <= option.start < option.end <= option.evidence.end


def test_new_lengths_cause_no_compilation(reader):
    for copies in (1, 7, 300):
        reader.read((TOWN + " ") * copies).ask("what is " * (copies % 9) + "the mill")
    compiled = [program._cache_size() for program in reader.engine._programs.values()]
    reader.read("Oak. " * 5_000 + "clay " * 5_000).ask("oak")
    assert [program._cache_size() for program in reader.engine._programs.values()] == compiled
    assert sum(compiled) <= 2


@pytest.mark.parametrize("copies", [1, engine.MIN_BATCHED // 2 + 1])
def test_many_questions_get_the_answers_that_each_would_alone(reader, copies):
    page, long = reader.read(TOWN), "what is the mill " * 20
    distinct = ["When was the mill built?", long, "what is the gate made of"]
    many = page.ask_many(iter([*distinct, *distinct[::2] * copies]), top_k=2, threshold=0)
    alone = {question: page.ask(question, top_k=2, threshold=0) for question in distinct}
    assert [answer.question for answer in many] == [*distinct, *distinct[::2] * copies]
    assert (many[0].text, many[-1].text, page.ask_many([])) == ("1875", "red brick", [])
    for answer in many:
        expected = alone[answer.question]
        assert (answer.text, answer.facts) == (expected.text, expected.facts)
        assert answer.confidence == pytest.approx(expected.confidence, abs=1e-4)


def test_the_wrong_kind_of_argument_is_named(reader, tmp_path):
    page = reader.read(TOWN)
    for call, argument, message in [
        (reader.read, tmp_path, r"use open\(path\)"),
        (reader.read, TOWN.encode(), "not bytes"),
        (page.ask, ["when", "what"], "use ask_many"),
        (page.ask, None, "must be a string, not NoneType"),
        (page.ask_many, "when", "for one, use ask"),
        (page.ask_many, ["when", 7], "question 2: a question must be a string"),
    ]:
        with pytest.raises(InputError, match=message):
            call(argument)


def test_a_word_longer_than_a_fact_can_still_be_pointed_at(reader):
    assert reader.read("x" * 500).ask("what", threshold=0).text.startswith("x")


@pytest.mark.parametrize(
    ("text", "question"),
    [(" \n", "q"), ("\u200b", "q"), ("... !", "q"), (TOWN, " ?"), (TOWN, "q " * 600)],
)
def test_empty_and_oversized_input_is_refused(reader, text, question):
    with pytest.raises(InputError, match=r"empty|no words|over 1,000 characters"):
        reader.read(text).ask(question)


@pytest.mark.slow
def test_an_export_answers_alike_and_can_be_fine_tuned(pointer, reader, pretrained_dir, tmp_path):
    local, exported = f"--pretrained_dir={pretrained_dir}", tmp_path / "exported"
    export.main([f"--checkpoint={pointer}", f"--output={exported}", local])
    assert str(pointer.parent) not in (exported / "run.json").read_text()
    before, after = (
        r.read(TOWN).ask("when was the mill built")
        for r in (reader, Reader.load(exported, pretrained_dir))
    )
    assert after.text == before.text
    assert after.confidence == pytest.approx(before.confidence, abs=0.01)

    # The user's convention differs: their answers include the word before.
    rows = [
        r | {"answer": f"of {r['answer']}"} for r in town_rows(60, 1) if r["answer"] in MATERIALS
    ]
    flags = [
        f"--data={write_rows(tmp_path / 'mine.jsonl', rows)}",
        f"--init_from={exported}",
        local,
    ]
    train.main([*flags, "--learning_rate=0.01", f"--run_dir={tmp_path / 'tuned'}"])
    assert metrics_of(tmp_path / "tuned", "valid_f1")[0] > 60
    tuned = Reader.load(tmp_path / "tuned", pretrained_dir).read(TOWN)
    assert tuned.ask("what is the mill made of", threshold=0).text == "of slate"
    with pytest.raises(InputError, match="--hidden=64: the model of --init_from has 32"):
        train.main([*flags, "--hidden=64", f"--run_dir={tmp_path / 'wider'}"])


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", ["q"], "empty"),
        (b"\x89PNG\0\0\1", ["q"], "binary"),
        (b"A page.", [""], "the question is empty"),
        (b"A page.", ["--checkpoint=nowhere", "q"], "no such run directory"),
        (b"A page.", ["--questions=nowhere.txt"], "nowhere.txt: No such file"),
    ],
)
def test_bad_input_gets_one_line(command, quickstart, tmp_path, content, arguments, message):
    (tmp_path / "page").write_bytes(content)
    flags = [f"--checkpoint={quickstart}", f"--page={tmp_path / 'page'}"]
    done = command("dmn_jax.ask", *flags, *arguments, status=2)
    assert done.stdout == ""
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_an_unreachable_hub_gets_one_line(command, pointer, story, tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path / "hub")}
        done = command(
            "dmn_jax.ask", f"--checkpoint={pointer}", story, "q", status=2, env=environment
        )
    assert "--pretrained_dir" in done.stderr and done.stderr.count("\n") == 1
