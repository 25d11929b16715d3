"""`serve` as a real process on loopback, through its JSON API and in Chromium."""

import concurrent.futures
import contextlib
import http.client
import http.server
import json
import socket
import subprocess
import sys
import threading
import types
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from dmn_jax import serve
from dmn_jax.playground import shelf
from dmn_jax.playground.app import MAX_REQUEST_BYTES
from dmn_prep.errors import InputError
from document_files import pdf
from samples import CONTRASTS, town_rows

TOWN = "The gate is made of red brick. The mill was built in 1875. The mill is made of slate."
MARKUP = "<img src=x onerror=alert(1)>"


class Wiki(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        (title,) = query.get("page") or query["gsrsearch"]
        self.server.titles.append(title)
        found = {"query": {"pages": [{"title": "Found", "fullurl": "http://127.0.0.1:1/Found"}]}}
        reply = {"parse": {"title": title, "text": f"<p>{TOWN}"}} if "page" in query else found
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(*flags):
    line = [sys.executable, "-m", "dmn_jax.serve", "--port=0", *flags]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture(scope="module")
def wiki():
    with http.server.HTTPServer(("127.0.0.1", 0), Wiki) as server:
        server.titles = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def url(pointer, pretrained_dir, wiki):
    api = f"--wikipedia_api=http://127.0.0.1:{wiki.server_port}/api.php"
    with serving(f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", api) as address:
        yield address


@pytest.fixture
def opened(url, tab):
    tab.goto(url)
    expect(tab.locator("#question")).not_to_have_value("")
    return tab


def ask_in(tab, question="When was the mill built?"):
    tab.fill("#question", question)
    tab.keyboard.press("Enter")


def file(name, text):
    return {"name": name, "mimeType": "", "buffer": text.encode()}


def post(url, path, body, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body)
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("POST", path, data, {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.load(response) if is_json else None


def test_a_page_is_read_once_and_asked_by_its_id(url):
    assert url.startswith("http://127.0.0.1:")
    upload = {"Content-Type": "application/octet-stream"}
    _, page = post(url, "/api/pages?name=a.html", f"<p>{TOWN}</p>".encode("utf-16"), **upload)
    question = {"page": page["page"], "question": "when was the mill built", "top_k": 2}
    status, answer = post(url, "/api/ask", question)
    assert (status, answer["answer"], len(answer["options"])) == (200, "1875", 2)
    assert page["text"][answer["start"] : answer["end"]] == "1875"


@pytest.mark.parametrize(
    ("body", "headers", "status", "message"),
    [
        ({"text": TOWN}, {}, 400, "question must be a string"),
        ({"text": 5, "question": "q"}, {}, 400, "text must be a string"),
        ({"text": " ", "question": "q"}, {}, 400, "the page is empty"),
        ({"text": TOWN, "question": "q", "treshold": 0}, {}, 400, "'treshold' is not one of"),
        ({"text": TOWN, "question": "q", "threshold": 2}, {}, 400, "from 0 to 1"),
        ({"page": "folder", "question": "q"}, {}, 404, "held"),
        ({"pages": [[]], "question": "q"}, {}, 404, "held"),
        ({"pages": ["wikipedia"], "question": "q"}, {}, 400, "files that were sent"),
        ({"text": TOWN, "question": "q" * 1001}, {}, 400, "over 1,000 characters"),
        ({"text": TOWN, "question": "q", "top_k": 0}, {}, 400, "top_k"),
        ({"question": "q"}, {}, 400, "give one of"),
        ({"page": "gone", "question": "q"}, {}, 404, "send its text again"),
        ([], {}, 400, "JSON object"),
        (b"{", {}, 400, "JSON object"),
        pytest.param(b"[" * 100_000, {}, 400, "JSON object", id="deep"),
        ({"text": TOWN, "question": "q"}, {"Content-Type": "text/plain"}, 415, "application/json"),
        ({"text": TOWN, "question": "q"}, {"Host": "elsewhere.example"}, 400, "not trusted"),
    ],
)
def test_a_bad_request_gets_one_message(url, body, headers, status, message):
    code, reply = post(url, "/api/ask", body, **headers)
    assert code == status and message in reply["error"]


def test_a_threshold_is_honoured(url):
    body = {"text": TOWN, "question": "when was the mill built"}
    answers = [post(url, "/api/ask", body | {"threshold": t})[1]["answer"] for t in (0, 1)]
    assert answers == ["1875", None]


@pytest.mark.parametrize("host", ["[::1]:8000", "[::1]", "LOCALHOST:1"])
def test_every_name_of_loopback_is_trusted(url, host):
    assert post(url, "/api/pages", {"text": TOWN}, Host=host)[0] == 200


def test_an_oversized_request_is_refused_unread(url):
    assert post(url, "/api/ask", b"", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)})[0] == 413


def test_no_path_or_address_in_a_request_is_opened(url, wiki, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The key is under the mat.")
    before, upload = list(wiki.titles), {"Content-Type": "application/octet-stream"}
    assert post(url, f"/api/pages?name={secret}", b"Sent.", **upload)[1]["text"] == "Sent."
    assert post(url, "/api/pages", {"text": str(secret)})[1]["text"] == str(secret)
    assert post(url, "/api/pages", {"page": str(secret)})[0] == 404
    address = f"http://127.0.0.1:{wiki.server_port}/wiki/Mill"
    assert "not an address" in post(url, "/api/pages", {"wikipedia": address})[1]["error"]
    assert wiki.titles == before


def test_a_port_in_use_is_named(url, quickstart):
    with pytest.raises(InputError, match=r"port \d+: Address already in use"):
        serve.main([f"--checkpoint={quickstart}", f"--port={urlsplit(url).port}"])


def test_clients_at_once_get_their_own_answers(url):
    bodies = [
        {"text": row["page"], "question": row["question"]} for row in town_rows(170, 5)[:1000]
    ]
    alone = [post(url, "/api/ask", body) for body in bodies]
    with concurrent.futures.ThreadPoolExecutor(8) as clients:
        assert list(clients.map(lambda body: post(url, "/api/ask", body), bodies)) == alone
    assert {status for status, _ in alone} == {200}


def test_the_shelf_drops_the_pages_used_longest_ago(monkeypatch):
    monkeypatch.setattr(shelf, "MAX_PAGES", 3)
    monkeypatch.setattr(shelf, "MAX_CHARACTERS", 12)
    held = shelf.Shelf(types.SimpleNamespace(read=lambda text: types.SimpleNamespace(text=text)))
    keys = {text: held.add(text)[0] for text in "abcad"}
    assert [text for text in keys if held.get(keys[text])] == ["a", "c", "d"]
    held.add("12345678")
    assert [text for text in keys if held.get(keys[text])] == ["d"]


def test_pasting_and_asking_by_keyboard_shows_markup_as_text(url, tab):
    text = f"🏰🏰 {MARKUP}.\n\n{TOWN}"
    tab.goto(url)
    expect(tab.locator("#question")).not_to_have_value("")
    tab.fill("#text", text)
    tab.fill("#question", "When was the mill built?")
    tab.keyboard.press("Enter")
    expect(tab.locator("#answer")).to_have_text("1875")
    assert tab.inner_text("#page mark") == "1875"
    assert tab.text_content("#page") == text
    answer = post(url, "/api/ask", {"text": text, "question": "When was the mill built?"})[1]
    assert tab.inner_text("#confidence") == f"{answer['confidence']:.0%} confidence"
    tab.get_by_label("hop 2").focus()
    tab.keyboard.press("ArrowLeft")
    shades = tab.evaluate("[...page.children].map(s => +s.style.getPropertyValue('--gate'))")
    assert shades == [gates[0] for gates in answer["attention"]]

    tab.fill("#question", MARKUP)
    with tab.expect_response("**/api/ask"):
        tab.keyboard.press("Enter")
    expect(tab.locator("#gates")).to_contain_text(MARKUP)
    assert tab.locator("main img").count() == 0
    assert min(tab.locator(".gate").evaluate_all(CONTRASTS)) >= 4.5


def test_a_dropped_file_a_title_and_an_error(url, wiki, tab):
    tab.goto(url)
    expect(tab.locator("#question")).not_to_have_value("")
    dropped = tab.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File(['A **mill**.'], 'a.md')); "
        "return d }"
    )
    tab.dispatch_event("#text", "drop", {"dataTransfer": dropped})
    expect(tab.locator("#text")).to_have_value("A mill.")
    tab.fill("#title", "Old Mill")
    tab.keyboard.press("Enter")
    expect(tab.locator("#text")).to_have_value(f"Old Mill\n\n{TOWN}")
    assert wiki.titles[-1] == "Old Mill"
    tab.set_input_files("#file", {"name": f"{MARKUP}.pdf", "mimeType": "", "buffer": b"%PDF-1"})
    expect(tab.get_by_role("alert")).to_contain_text(f"{MARKUP}.pdf: this is a PDF file")


def test_a_pdf_keeps_its_section_and_page_even_once_the_server_has_dropped_it(url, tab):
    pages = [(72, 300, "Roads.")], [(72, 300, "Averil", 18, True), (72, 330, TOWN)]
    tab.goto(url)
    expect(tab.locator("#question")).not_to_have_value("")
    tab.set_input_files("#file", {"name": "a.pdf", "mimeType": "", "buffer": pdf(*pages)})
    expect(tab.locator("#text")).to_have_value(f"Roads.\n\nAveril\n\n{TOWN}")
    for number in range(shelf.MAX_PAGES):
        post(url, "/api/pages", {"text": f"Page {number}."})
    tab.fill("#question", "When was the mill built?")
    tab.keyboard.press("Enter")
    expect(tab.locator("#answer")).to_have_text("1875")
    expect(tab.locator("#place")).to_have_text("a.pdf, Averil, page 2")


def test_a_story_model_offers_its_examples(quickstart, tab):
    example = json.loads((quickstart / "examples.json").read_text())[1]
    with serving(f"--checkpoint={quickstart}") as address:
        tab.goto(address)
        tab.select_option("#examples", index=1)
        tab.click("#example")
        expect(tab.locator("#text")).to_have_value(example["story"])
        tab.get_by_role("button", name="Ask").click()
        expect(tab.locator("#answer")).to_have_text(example["answer"])
        assert tab.locator("#gates td:last-child").all_inner_texts() == example["facts"]
        tab.fill("#question", "Where is the yak?")
        tab.keyboard.press("Enter")
        expect(tab.locator("#unknown")).to_have_text("Unknown to this model: yak")

        tab.click("#edit")
        tab.fill("#text", example["story"] * 30)
        tab.focus("#examples")
        tab.keyboard.press("ArrowDown")
        expect(tab.locator("#text")).to_have_value(example["story"] * 30)
        ask_in(tab, example["question"])
        expect(tab.locator("#note")).to_contain_text("reads only the last")
        body = {"text": example["story"], "question": "Where is the yak?", "top_k": 20}
        assert sum(o["confidence"] for o in post(address, "/api/ask", body)[1]["options"]) <= 1.0001


def test_a_question_waits_for_the_page_that_is_loading(opened):
    waiting = []
    opened.route("**/api/pages*", waiting.append)
    with opened.expect_request("**/api/pages*"):
        opened.set_input_files("#file", file("a.txt", TOWN))
    ask_in(opened)
    opened.wait_for_timeout(100)
    expect(opened.locator("#result")).to_be_hidden()
    waiting[0].continue_()
    expect(opened.locator("#answer")).to_have_text("1875")


def test_text_survives_an_example_and_a_reload(opened):
    example = opened.input_value("#text")
    for text in (TOWN, MARKUP):  # the same example, twice
        opened.fill("#text", text)
        opened.click("#example")
        expect(opened.locator("#text")).to_have_value(example)
        opened.reload()
        opened.click("#back")
        expect(opened.locator("#text")).to_have_value(text)
    opened.reload()
    expect(opened.locator("#text")).to_have_value(MARKUP)


def test_the_evidence_is_under_the_answer_and_leads_into_the_page(opened):
    filler = "🏰 Roads go on.\n" * 200
    opened.fill("#text", f"{filler}\n{TOWN}\n\n{filler}")
    ask_in(opened)
    expect(opened.locator("#evidence")).to_have_text("The mill was built in 1875.")
    expect(opened.locator("#evidence mark")).to_be_in_viewport()
    expect(opened.locator("#page mark")).not_to_be_in_viewport()
    opened.click("#jump")
    expect(opened.locator("#page mark")).to_be_in_viewport()
    opened.click("#edit")
    selected = (
        "t => [t.value.slice(t.selectionStart, t.selectionEnd), t.scrollTop / t.scrollHeight]"
    )
    assert opened.locator("#text").evaluate(selected) == ["1875", pytest.approx(0.48, abs=0.05)]


def test_an_error_is_plain_and_leaves_the_last_answer(opened):
    opened.fill("#text", TOWN)
    ask_in(opened)
    expect(opened.locator("#answer")).to_have_text("1875")
    opened.evaluate(
        "size => { const d = new DataTransfer(); "
        "d.items.add(new File([new Uint8Array(size)], 'a.pdf')); "
        "file.files = d.files; file.onchange() }",
        MAX_REQUEST_BYTES + 1,
    )
    expect(opened.get_by_role("alert")).to_have_text("a.pdf is over the limit of 40 MB.")
    expect(opened.locator("#answer")).to_be_visible()
    opened.click("#edit")
    opened.fill("#text", " ")
    ask_in(opened)
    expect(opened.get_by_role("alert")).to_have_text("the page is empty")


@pytest.mark.parametrize(
    ("changes", "style", "words"),
    [
        ({"is_guess": True}, "guess", "Only a guess"),
        (
            {"answer": None, "start": None, "end": None, "undecided": True},
            "declined",
            "built in 1875",
        ),
        ({"steps": [{"text": MARKUP, "source": "javascript:alert(1)"}]}, "", MARKUP),
        ({"corrections": [["mlil", "mill"]]}, "", "Read “mlil” as “mill”"),
    ],
)
def test_kinds_of_answer_look_their_part(url, opened, changes, style, words):
    answer = post(url, "/api/ask", {"text": TOWN, "question": "when was the mill built"})[1]
    opened.route("**/api/ask", lambda route: route.fulfill(json=answer | changes))
    opened.fill("#text", TOWN)
    ask_in(opened)
    expect(opened.locator("#result")).to_contain_text(words, use_inner_text=True)
    assert (opened.get_attribute("#answer", "class") or "") == style
    assert opened.locator("#result a, #result img").count() == 0


def test_several_files_and_the_wiki_s_search(opened, wiki):
    files = [
        file("a.txt", "The gate was built in 1702."),
        file("b.txt", TOWN),
        file("c.pdf", "%PDF-1"),
    ]
    opened.set_input_files("#file", files)
    expect(opened.get_by_role("alert")).to_contain_text("Skipped c.pdf")
    ask_in(opened)
    expect(opened.locator("#place")).to_have_text("b.txt")
    assert opened.text_content("#page") == TOWN and "mill built" not in wiki.titles
    opened.select_option("#where", "wikipedia")
    ask_in(opened)
    expect(opened.locator("#place a")).to_have_attribute("href", "http://127.0.0.1:1/Found")
    assert opened.inner_text("#page mark") == "1875" and "mill built" in wiki.titles


def test_a_served_folder_over_ipv6(pointer, pretrained_dir, tmp_path, browser):
    (tmp_path / "town.txt").write_text(TOWN)
    flags = [f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", f"--page={tmp_path}"]
    with serving(*flags, f"--host={'::1' if has_ipv6() else '127.0.0.1'}") as address:
        tab = browser.new_page()
        tab.goto(address)
        expect(tab.locator("#where")).to_have_value("folder")
        ask_in(tab)
        expect(tab.locator("#place")).to_have_text(str(tmp_path / "town.txt"))
        tab.close()


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False
