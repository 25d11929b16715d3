"""`serve` as a real process on loopback, through its JSON API and in Chromium."""

import concurrent.futures
import contextlib
import http.client
import http.server
import json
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
from samples import town_rows

TOWN = "The gate is made of red brick. The mill was built in 1875. The mill is made of slate."
MARKUP = "<img src=x onerror=alert(1)>"


class Wiki(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        (title,) = parse_qs(urlsplit(self.path).query)["page"]
        self.server.titles.append(title)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"parse": {"title": title, "text": f"<p>{TOWN}"}}).encode())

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
        ({"text": " ", "question": "q"}, {}, 400, "empty"),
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
    monkeypatch.setattr(shelf, "MAX_CHARACTERS", 10)
    held = shelf.Shelf(types.SimpleNamespace(read=lambda text: types.SimpleNamespace(text=text)))
    keys = {text: held.add(text)[0] for text in "abcad"}
    assert [text for text in keys if held.get(keys[text])] == ["a", "c", "d"]
    held.add("123456789")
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
    expect(tab.locator("#place")).to_have_text("Averil, page 2")


def test_a_story_model_offers_its_examples(quickstart, tab):
    example = json.loads((quickstart / "examples.json").read_text())[1]
    with serving(f"--checkpoint={quickstart}") as address:
        tab.goto(address)
        tab.select_option("#examples", index=2)
        expect(tab.locator("#text")).to_have_value(example["story"])
        tab.get_by_role("button", name="Ask").click()
        expect(tab.locator("#answer")).to_have_text(example["answer"])
        assert tab.locator("#gates td:last-child").all_inner_texts() == example["facts"]
        tab.fill("#question", "Where is the yak?")
        tab.keyboard.press("Enter")
        expect(tab.locator("#unknown")).to_have_text("Unknown to this model: yak")
