"""Files and folders as one collection: what is found, what is passed over, and what is stale."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_jax import ask, evaluate
from dmn_jax.answering.reader import Collection, Page, Reader
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.collection import extracting, folders, walking
from dmn_prep.collection.folders import Folders
from dmn_prep.collection.index import Held
from dmn_prep.errors import InputError
from dmn_prep.text.layout import as_document
from document_files import pdf

MILL = "The mill was built in 1875. The mill is made of slate."
GATE = "The gate is made of red brick. The gate was built in 1702."
WHEN_MILL = "when was the mill built"


@pytest.fixture(scope="module")
def reader(pointer, pretrained_dir):
    """It never abstains."""
    saved = SavedModel.load(pointer, pretrained_dir)
    return Reader(replace(saved, calibration=replace(saved.calibration, threshold=0)))


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "notes/old").mkdir(parents=True)
    (folder / "mill.md").write_text(f"# Averil\n\n## Industry\n\n{MILL}")
    (folder.parent / "gate.txt").write_text(GATE)
    return folder.parent


def sources(library, *words):
    return [hit.source for hit in library.search(list(words), 100)]


def many_files(folder, count):
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"The code of this file is word{number}x.")


def test_an_answer_names_its_file_and_points_into_it(reader, notes):
    (notes / "well.pdf").write_bytes(
        pdf([(72, 300, "Roads.")], [(72, 300, "The tower was built in 1611.")])
    )
    collection = reader.open("notes")
    mill, gate, tower = collection.ask_many(
        [f"when was the {x} built" for x in ("mill", "gate", "tower")]
    )
    assert (mill.text, mill.source, mill.section) == (
        "1875",
        "notes/old/mill.md",
        "Averil > Industry",
    )
    assert (gate.text, gate.source) == ("1702", "notes/gate.txt")
    assert (tower.text, tower.page_number) == ("1611", 2)
    assert collection.text_of(mill.source)[mill.start : mill.end] == "1875"
    assert mill.confidence == reader.open(mill.source).ask(WHEN_MILL).confidence


def test_one_file_is_a_page_and_more_are_a_collection(reader, notes):
    gate, mill = notes / "gate.txt", "notes/old/mill.md"
    assert isinstance(reader.open([gate]), Page)
    for opened in (reader.open(gate, mill), reader.open([gate, mill]), reader.open("notes/**/*.*")):
        assert isinstance(opened, Collection) and opened.ask(WHEN_MILL).text == "1875"


@pytest.mark.parametrize(
    "pages",
    [
        ["--page=notes/old/mill.md", "--page=notes/gate.txt"],
        ["--page", "notes/gate.txt", "notes/old/mill.md"],
        ["--page=notes"],
    ],
)
def test_the_command_reads_every_page_it_is_given(pointer, pretrained_dir, notes, pages, capsys):
    ask.main(
        [
            f"--checkpoint={pointer}",
            f"--pretrained_dir={pretrained_dir}",
            *pages,
            WHEN_MILL,
            "--threshold=0",
        ]
    )
    out = capsys.readouterr().out
    assert out.startswith("1875") and "(notes/old/mill.md, Averil > Industry)" in out


def test_a_last_bare_word_is_a_question_even_if_a_folder_has_its_name(notes):
    assert ask.further_pages(["notes/gate.txt", "notes"]) == (["notes/gate.txt"], ["notes"])
    assert ask.further_pages(["notes", "notes/old"]) == (["notes", "notes/old"], [])


def test_files_that_change_appear_and_go_are_followed(reader, notes):
    collection, mill = reader.open(notes), notes / "old/mill.md"
    assert collection.ask(WHEN_MILL).text == "1875"
    before = mill.stat()
    time.sleep(0.02)  # the file system's clock is coarse
    mill.write_text(mill.read_text().replace("1875", "1921"))
    os.utime(mill, ns=(before.st_atime_ns, before.st_mtime_ns))  # the same size, and the same time
    assert collection.ask(WHEN_MILL).text == "1921"
    mill.rename(notes / "moved.md")
    assert collection.ask(WHEN_MILL).source == "notes/moved.md"
    (notes / "moved.md").unlink()
    assert collection.ask(WHEN_MILL).source == "notes/gate.txt"
    (notes / "gate.txt").unlink()
    assert (collection.ask(WHEN_MILL).kind, collection.ask(WHEN_MILL).source) == ("none", None)


def test_only_what_changed_is_read_again(notes, monkeypatch):
    Folders(["notes"])
    read, extract = [], extracting.extract
    monkeypatch.setattr(extracting, "extract", lambda path: read.append(path) or extract(path))
    (notes / "new.txt").write_text("A weir.")
    assert sources(Folders([str(notes)]), "weirs")[0] == "notes/new.txt"
    assert read == [str(notes / "new.txt")]


def test_what_cannot_be_read_is_named_and_the_rest_is_passed_over(notes, capsys):
    (notes / ".git").mkdir()
    for name in (".git/log.txt", ".env", "~$draft.docx"):
        (notes / name).write_text("A secret.")
    (notes / "photo.jpg").write_bytes(b"\xff\xd8\0\0secret")
    (notes / "empty.txt").touch()
    (notes / "torn.pdf").write_bytes(b"%PDF-1")
    (notes / "wide.txt").write_text("A weir.", "utf-16")
    (notes / "old/up").symlink_to(notes)
    (notes / "circle").symlink_to("circle")
    os.mkfifo(notes / "pipe")
    for _ in range(2):
        library = Folders(["notes"])
        library.refresh()
        assert (
            capsys.readouterr().err
            == "skipped notes/torn.pdf: this is a PDF file, but it is damaged\n"
        )
    assert sorted(sources(library, "secret")) == [
        "notes/gate.txt",
        "notes/old/mill.md",
        "notes/wide.txt",
    ]


def test_a_file_name_that_is_not_unicode_is_found(notes):
    (notes / os.fsdecode(b"caf\xe9.txt")).write_text("A weir.")
    library = Folders(["notes"])
    assert library.load(sources(library, "weir")[0]) == "A weir."


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["notes", "nowhere"], "nowhere: no such file or folder"),
        (["notes", "-"], "standard input"),
        (["bare"], "bare: holds no file that can be read"),
        ([], "give files or folders"),
    ],
)
def test_refusals(reader, notes, paths, message):
    (notes.parent / "bare").mkdir()
    with pytest.raises(InputError, match=message):
        reader.open(paths)


def test_too_many_files_are_refused_before_any_is_read(notes, monkeypatch):
    monkeypatch.setattr(walking, "MAX_FILES", 1)
    monkeypatch.delattr(extracting, "extract")
    with pytest.raises(InputError, match="up to 1 files"):
        Folders(["notes"])


def test_the_index_is_private_and_holds_no_sentence(notes):
    folder = Folders(["notes"]).folder
    assert folder.parent.stat().st_mode & 0o077 == 0
    assert not any(b"made of slate" in path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("pattern", ["files.json", "meta.json", "*.idx", "*.term"])
@pytest.mark.parametrize("harm", [lambda path: path.write_text("{"), lambda path: path.unlink()])
def test_a_damaged_index_is_made_again(notes, pattern, harm):
    for path in Folders(["notes"]).folder.glob(pattern):
        harm(path)
    assert sources(Folders(["notes"]), "slate")[0] == "notes/old/mill.md"


def test_an_interrupted_index_goes_on_from_its_last_commit(notes, monkeypatch):
    many_files(notes, 8)
    monkeypatch.setattr(folders, "FILES_A_COMMIT", 3)
    read, extract = [], extracting.extract

    def stopping(path):
        read.append(path)
        if len(read) == 5:
            raise KeyboardInterrupt
        return extract(path)

    monkeypatch.setattr(extracting, "extract", stopping)
    with pytest.raises(KeyboardInterrupt):
        Folders(["notes"])
    (notes / "3.txt").unlink()  # it was read, but never listed as done
    assert len(sources(Folders(["notes"]))) == 9 and len(read) == 5 + 6


def test_a_kill_and_two_processes_at_once_lose_nothing(notes):
    many_files(notes, 200)
    script = "from dmn_prep.collection.folders import Folders; print(Folders(['notes']).count)"

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True
        )

    with start() as killed:
        while not list(notes.parent.glob("cache/collections/*/files.json")):
            assert killed.poll() is None
            time.sleep(0.01)
        os.killpg(killed.pid, signal.SIGKILL)
    assert [process.communicate()[0] for process in (start(), start())] == [b"202\n"] * 2
    library = Folders(["notes"])
    assert len(library.search([], 1000)) == 202
    assert sources(library, "word137x")[0] == "notes/137.txt"


def held(**texts):
    documents = [as_document(text) for text in texts.values()]
    for document, name in zip(documents, texts, strict=True):
        document.source = name
    return Held(documents)


def test_the_search_folds_stems_accents_and_slips():
    library = held(a="Roads and bridges.", b="The café was rebuilt.", c="Population figures.")
    assert [sources(library, word)[0] for word in ("bridge", "CAFE", "popluation")] == list("abc")


@given(st.lists(st.text(min_size=1), max_size=5))
def test_no_word_is_taken_for_the_search_s_syntax(words):
    assert sorted(sources(held(a=MILL, b=GATE), *words)) == ["a", "b"]


def test_evaluate_puts_questions_without_pages_to_a_folder(pointer, pretrained_dir, notes, capsys):
    (notes.parent / "q.csv").write_text(
        f"question,answer\n{WHEN_MILL},1875\nwhen was the gate built,1066\n"
    )
    flags = [f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", "--data=q.csv"]
    evaluate.main([*flags, "--page=notes", "--json", "--predictions=p.jsonl"])
    assert json.loads(capsys.readouterr().out)["exact_match"] == 50
    lines = map(json.loads, (notes.parent / "p.jsonl").read_text().splitlines())
    assert [line["source"] for line in lines] == ["notes/old/mill.md", "notes/gate.txt"]


def test_the_cache_is_not_indexed_and_may_be_cleared_at_any_time(notes):
    library = Folders(["."])
    library.refresh()
    assert library.count == 2
    shutil.rmtree(notes.parent / "cache")
    (notes / "new.txt").write_text("A weir.")
    library.refresh()
    assert sources(library, "slate")[0] == "notes/old/mill.md"


def test_documents_that_cannot_be_read_are_not_taken_for_silence(reader, capsys):
    with pytest.raises(InputError, match="none of the documents"):
        reader.search(held(a="?!")).ask(WHEN_MILL)
    assert capsys.readouterr().err == "skipped a: the page holds no words\n"


def test_documents_that_disagree_share_the_confidence(reader, monkeypatch):
    monkeypatch.setattr("dmn_jax.answering.collection.SURE_ENOUGH", 1)
    monkeypatch.setattr("dmn_jax.answering.confidence._fitted", lambda *_: 0.9)
    same, other = (held(a=MILL, b=MILL.replace("1875", year)) for year in ("1875", "1921"))
    found = [reader.search(library).ask(WHEN_MILL).confidence for library in (same, other)]
    assert found == pytest.approx([0.9, 0.5])
