"""Downloads, vectors, vocabularies, splits and the prepared-data cache."""

import collections
import contextlib
import dataclasses
import functools
import hashlib
import http.server
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import dmn_prep.prepare
from dmn_jax import train
from dmn_jax.job import Job, experiment_file, parse_flags
from dmn_jax.runs.directory import RunDirectory
from dmn_prep import downloads
from dmn_prep.__main__ import PAPER, main
from dmn_prep.config import PROBES, DataConfig, TextConfig
from dmn_prep.corpus import Corpus, Question, answer_class
from dmn_prep.errors import InputError
from dmn_prep.prepare import prepare
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.sources.probes import with_probes
from dmn_prep.store.buckets import make_buckets
from dmn_prep.store.prepared import Prepared
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import UNKNOWN, build_vocabulary, load_vocabulary
from samples import TINY_FLAGS, WORDS, town_rows, write_rows


class Handler(http.server.SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        """Hangs up half way through a file named cut."""
        output.write(source.read(3 if self.path == "/cut" else -1))


@pytest.fixture
def server(tmp_path):
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(Handler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_a_download_is_verified_unpacked_and_then_left_alone(server, tmp_path):
    served, url = server
    with zipfile.ZipFile(served / "v.zip", "w") as archive:
        archive.writestr("v.txt", "the 1 2")
        archive.writestr("../escape.txt", "no")
    checksum = hashlib.sha256((served / "v.zip").read_bytes()).hexdigest()
    download = downloads.Download("glove/v.zip", f"{url}/v.zip", checksum)
    path = downloads.fetch_member(download, "v.txt", tmp_path)
    assert path.read_text() == "the 1 2"
    assert not list(tmp_path.rglob("escape.txt"))
    path.write_text("edited")
    assert downloads.fetch_member(download, "v.txt", tmp_path).read_text() == "edited"


@pytest.mark.parametrize("escapes", [False, True])
def test_a_tar_archive_unpacks_only_inside_its_own_folder(server, tmp_path, escapes):
    served, url = server
    with tarfile.open(served / "t.tar.gz", "w:gz") as archive:
        for name in ["top/en/a.txt", "other/b.txt", "/c.txt", *["top/../d.txt"] * escapes]:
            archive.addfile(tarfile.TarInfo(name))
        link = tarfile.TarInfo("top/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(served)
        archive.addfile(link)
    checksum = hashlib.sha256((served / "t.tar.gz").read_bytes()).hexdigest()
    download, folder = downloads.Download("t.tar.gz", f"{url}/t.tar.gz", checksum), tmp_path / "d"
    with pytest.raises(InputError, match="damaged") if escapes else contextlib.nullcontext():
        downloads.fetch_folder(download, "top", folder)
    unpacked = {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*")}
    assert unpacked == {"t.tar.gz", *([] if escapes else ["top", "top/en", "top/en/a.txt"])}


@pytest.mark.parametrize(
    ("name", "cause"), [("other", "wrong checksum"), ("absent", "failed"), ("cut", "failed")]
)
def test_a_failed_download_says_what_to_put_where(server, tmp_path, name, cause):
    served, url = server
    for file in ("other", "cut"):
        (served / file).write_text("some data")
    with pytest.raises(InputError, match=f"{cause}.* from {url}/{name} and save it as .*x.json$"):
        downloads.fetch(downloads.Download("squad/x.json", f"{url}/{name}", "0" * 64), tmp_path)
    assert not list((tmp_path / "squad").glob("[!.]*"))


def test_vocabulary_restriction(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("common 1 1\nrare 2 2\nanswer 3 3\n")
    counts = collections.Counter(common=100, rare=99, answer=1, vectorless=500)
    vocabulary = build_vocabulary(counts, ["answer", "zzz"], 100, path)
    assert vocabulary.words[3:] == ["common", "answer", "vectorless", "zzz"]
    (common,), *unknown = vocabulary.encode(["Common", "rare", "vectorless", "zzz"])
    assert vocabulary.vectors[common].tolist() == [1, 1]
    assert unknown == [[UNKNOWN]] * 3
    assert "rare" in build_vocabulary(counts, [], 0, path).words


def test_held_out_answers_do_not_enter_the_vocabulary(tmp_path):
    names = {"train": "alpha", "valid": "beta", "test": "gamma"}
    rows = [
        {"question": "q", "answer": a, "page": f"It is {a}.", "split": s} for s, a in names.items()
    ]
    config = DataConfig(data=str(write_rows(tmp_path / "t.jsonl", rows)))
    prepared = prepare(config, dataclasses.replace(WORDS, min_count=2))
    assert prepared.vocabulary.words[3:] == ["alpha", "is", "it"]
    assert [s["answer_in_vocabulary"] for s in prepared.summary.values()] == [100, 0, 0]


def pages_by_split(corpus):
    return {
        s: {q.page for q in corpus.questions if q.split == s} for s in ("train", "valid", "test")
    }


def test_a_table_is_split_by_page(tmp_path):
    def load(pages, **files):
        config = DataConfig(data=str(write_rows(tmp_path / "t.jsonl", town_rows(pages))), **files)
        return pages_by_split(load_dataset(config, source_files(config, tmp_path)))

    assert [len(pages) for pages in load(50).values()] == [40, 5, 5]
    assert [len(pages) for pages in load(3).values()] == [1, 1, 1]
    other = str(write_rows(tmp_path / "other.jsonl", town_rows(7, seed=1)))
    assert [len(pages) for pages in load(50, test_data=other).values()] == [45, 5, 7]
    assert [len(pages) for pages in load(1, valid_data=other).values()] == [1, 7, 0]
    assert all(load(1).values())  # too few pages, so it is split by question


def test_the_papers_data_sets(data_dir):
    files = source_files(DataConfig("ds1"), data_dir)
    ds1, ds2, ds3 = (load_dataset(DataConfig(name), files) for name in ("ds1", "ds2", "ds3"))
    assert 3_200 < len(ds1.questions) < 3_400
    assert pages_by_split(ds1)["train"] >= pages_by_split(ds1)["test"]
    assert sum(map(len, pages_by_split(ds2).values())) == len({q.page for q in ds2.questions})
    assert set(ds3.questions) < set(ds2.questions)
    assert (
        min(collections.Counter(answer_class(q.answers[0]) for q in ds3.questions).values()) == 11
    )


@pytest.mark.parametrize("name", ["ds1", "ds2", "ds3"])
def test_preparing_by_name_gives_what_the_experiment_trains_on(name):
    assert parse_flags([f"--experiment={name}"]).read(TextConfig) == PAPER


def test_the_cache_follows_content_and_options(tmp_path):
    (tmp_path / "page.txt").write_text("It is oak.")
    rows = [
        {"question": "q", "answer": "oak", "page_file": "page.txt", "split": s}
        for s in ("train", "valid")
    ]
    path = write_rows(tmp_path / "a.jsonl", rows)

    def folder(path=path, **changes):
        return prepare(DataConfig(data=str(path)), dataclasses.replace(WORDS, **changes)).folder

    first = folder()
    assert folder(shutil.copy(path, tmp_path / "b.jsonl")) == first != folder(max_facts=3)
    assert isinstance(Prepared(first).split("train").tokens.token.base, np.memmap)
    (tmp_path / "page.txt").write_text("It is pine.")
    assert "answers not in their page: 1 (first ids: 1)" in Prepared(folder()).describe()


@pytest.mark.parametrize("name", ["babi_best", "babi_keras", "ds2_pointer", "ds3", "quickstart"])
def test_a_flag_file_prepares_what_it_trains_on(name, monkeypatch):
    asked, flags = [], [f"--flagfile={experiment_file(name)}"]
    monkeypatch.setattr(
        "dmn_prep.prepare.prepare", lambda *given: asked.extend(given) or sys.exit()
    )
    with pytest.raises(SystemExit):
        main(flags)
    settings = Job.read(parse_flags(flags)).settings
    assert asked[:2] == [settings.data, settings.text]


def test_a_flag_file_that_takes_settings_from_elsewhere_is_refused(tmp_path):
    (tmp_path / "mine.flags").write_text("--experiment=ds3\n--hops=2\n")
    with pytest.raises(InputError, match="only train can follow its --experiment"):
        main([f"--flagfile={tmp_path / 'mine.flags'}"])


def test_any_change_to_prepared_data_is_noticed(tmp_path):
    (tmp_path / "vectors.txt").write_text("the 1 0\noak 0 1\n")
    text = dataclasses.replace(WORDS, vectors=str(tmp_path / "vectors.txt"))
    whole = prepare(
        DataConfig(data=str(write_rows(tmp_path / "t.jsonl", town_rows(5)))), text
    ).folder
    copy = shutil.copytree(whole, tmp_path / "copy")
    files = sorted(copy.rglob("*.npy"))
    assert len(files) > 40
    for file in files:
        content = file.read_bytes()
        file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        with pytest.raises(InputError, match=rf"damaged \(in \S*{file.name}\); delete it"):
            Prepared(copy).split("train")
        file.write_bytes(content)
    np.save(copy / "vectors.npy", np.zeros((5, 2), np.float16))
    with pytest.raises(InputError, match=r"vectors\.npy: damaged"):
        load_vocabulary(copy)  # as a run directory's is


def test_changed_code_prepares_again_but_a_run_resumes_on_its_own_arrays(tmp_path, monkeypatch):
    run, flags = RunDirectory(tmp_path / "run"), [*TINY_FLAGS, "--split_seed=7"]
    train.main([*flags, "--max_steps=1", f"--run_dir={run.path}"])
    first, settings = run.read_manifest()["prepared"], Job.read(parse_flags(flags)).settings
    copy = shutil.copytree(Path(dmn_prep.__file__).parent, tmp_path / "dmn_prep")
    monkeypatch.setattr(dmn_prep, "__file__", str(copy / "__init__.py"))
    monkeypatch.setattr(dmn_prep.prepare, "code_version", dmn_prep.files.code_version.__wrapped__)
    monkeypatch.setattr(
        dmn_prep.prepare, "_preparation_version", dmn_prep.prepare._preparation_version.__wrapped__
    )
    assert prepare(settings.data, settings.text).folder.samefile(first)
    (copy / "text/words.py").write_text("changed")
    assert not prepare(settings.data, settings.text).folder.samefile(first)
    train.main([*flags, "--max_steps=2", f"--run_dir={run.path}"])
    assert run.read_manifest()["prepared"] == first


def test_a_model_that_was_cached_by_its_commit_is_found_offline(command, pretrained_dir, tmp_path):
    shutil.copytree(pretrained_dir, tmp_path / "hub/models--tiny--table/snapshots" / ("a" * 40))
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    flags = [f"--data={write_rows(tmp_path / 't.jsonl', town_rows(4))}", "--pretrained=tiny/table"]
    folder = command("dmn_prep", *flags, env=offline).stdout.splitlines()[-1]
    assert Prepared(folder).vocabulary.source.commit == "a" * 40


def test_another_pretrained_table_is_refused(pretrained_dir):
    source = dataclasses.replace(WordPieces.latest("tiny", pretrained_dir).source, checksum="other")
    with pytest.raises(InputError, match="not the copy of tiny"):
        _ = WordPieces(source, pretrained_dir).vectors


def test_buckets_hold_every_example_with_little_padding():
    rng = np.random.default_rng(0)
    sizes = np.column_stack([rng.integers(20, 1000, 20_000), rng.integers(1, 9, (20_000, 2))])
    buckets = make_buckets(sizes, np.arange(len(sizes)), 64)
    assert sorted(np.concatenate([b.rows for b in buckets])) == list(range(len(sizes)))
    assert all((sizes[rows] <= shape).all() for shape, rows in buckets)
    assert sum(len(rows) * shape.tokens for shape, rows in buckets) < 1.3 * sizes[:, 0].sum()


def test_preparation_never_imports_jax():
    code = (
        "import dmn_prep, pkgutil, sys, importlib\n"
        "for module in pkgutil.walk_packages(dmn_prep.__path__, 'dmn_prep.'):\n"
        "    importlib.import_module(module.name)\n"
        "print({'jax', 'dmn_jax'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_probes_keep_the_answer_in_an_excerpt_and_out_of_the_wrong_page():
    pages = ["\n\n".join(f"Fact {page}x{n}." for n in range(20)) for page in range(3)]
    questions = [
        Question("what", f"{page}x", page, (answer,), (text.index(answer),), split="valid")
        for page, text in enumerate(pages)
        for answer in (f"{page}x{n}." for n in range(20))
    ]
    probed = with_probes(Corpus(pages, questions))
    probes = [question for question in probed.questions if question.split == PROBES]
    assert sum(question.page >= len(pages) for question in probes) == len(probes) / 2 == 60
    for question in probes:
        page = probed.pages[question.page]
        assert question.answers[0] in page if question.answers else question.id not in page
