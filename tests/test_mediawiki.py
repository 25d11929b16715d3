"""--wikipedia and --search_wikipedia against a real MediaWiki on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from dmn_jax import ask
from dmn_prep.collection.wiki import WikiSearch
from dmn_prep.errors import InputError
from dmn_prep.pages import fetch_wikipedia

MEDIAWIKI = Path("/usr/share/mediawiki")
TABLE = '{| class="wikitable"\n! Part !! Stone\n|-\n| Arch || flint\n|}'
PAGES = {
    "Averil Mill": "The '''mill''' is made of slate.\n== History ==\nThe mill was built in 1875.",
    "Café & gate": "The gate was built in 1702.\n" + TABLE,
    "Old mill": "#REDIRECT [[Averil Mill]]",
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    if not (shutil.which("php") and MEDIAWIKI.exists()):
        pytest.skip("needs Debian's mediawiki, php-cli and php-sqlite3")
    folder = tmp_path_factory.mktemp("wiki")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "cwd": MEDIAWIKI,
        "env": os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")},
    }

    def maintain(script, *arguments, text=""):
        line = ["php", f"maintenance/{script}.php", *arguments]
        subprocess.run(line, input=text.encode(), check=True, capture_output=True, **options)

    places = f"--dbpath={folder}", f"--confpath={folder}", f"--server=http://127.0.0.1:{port}"
    maintain(
        "install",
        "--dbtype=sqlite",
        "--scriptpath=",
        "--pass=only-for-tests",
        *places,
        "Towns",
        "Admin",
    )
    for title, text in PAGES.items():
        maintain("edit", title, text=text)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["php", "-S", f"127.0.0.1:{port}"], **quiet, **options) as server:
        while server.poll() is None and not is_listening(port):
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}/api.php"
        server.kill()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_title_a_redirect_a_table_and_a_missing_page(api):
    expected = "Averil Mill\n\nThe mill is made of slate.\n\nHistory\n\nThe mill was built in 1875."
    assert fetch_wikipedia("Averil_Mill", api) == fetch_wikipedia("old mill", api) == expected
    assert "Part: Arch; Stone: flint" in fetch_wikipedia("Café & gate", api)
    with pytest.raises(InputError, match="missing from the wiki"):
        fetch_wikipedia("Weir", api)


def test_the_search_drops_a_word_that_no_article_has(api):
    search = WikiSearch(api)
    (hit,) = search.search(["gate", "birthday"], 3)
    assert search.load(hit.source).page_title == "Café & gate"
    assert search.search(["weir"], 3) == []


def test_the_command_names_the_article_that_answered(api, pointer, pretrained_dir, capsys):
    flags = [
        f"--checkpoint={pointer}",
        "--threshold=0",
        f"--pretrained_dir={pretrained_dir}",
        f"--wikipedia_api={api}",
    ]
    ask.main([*flags, "--search_wikipedia", "--json", "when was the mill built"])
    answer = json.loads(capsys.readouterr().out)
    assert (answer["answer"], answer["title"], answer["section"]) == (
        "1875",
        "Averil Mill",
        "Averil Mill > History",
    )
    assert answer["source"] == api.replace("api.php", "index.php/Averil_Mill")
    ask.main([*flags, "--search_wikipedia", "weir"])
    assert capsys.readouterr().out == "The search found nothing to read.\n"
    ask.main([*flags, "--wikipedia=Café & gate", "when was the gate built"])
    assert capsys.readouterr().out.startswith("1702")
