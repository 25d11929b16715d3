// What is being asked: a page, several files, the server's folder or the wiki.

import { answerRange, showAnswer } from "./answer.js";
import { ask, fetchTitle, model, sendFiles } from "./api.js";
import { $, element, onSubmit } from "./dom.js";

let held = { text: "" }; // the page in the text box
let files = null; // several files, as the server holds them
let replaced = null; // the user's own page, if an example or a file has taken its place
let loading = Promise.resolve(true); // whether the page that was last asked for has come
const latest = { ask: 0, load: 0 }; // replies to requests before these are dropped

const where = () => $("where").value;
const target = () => ({ page: held, files, folder: { page: "folder" }, wikipedia: { page: "wikipedia" } })[where()];

function complain(message) {
  Object.assign($("error"), { textContent: message, hidden: !message });
}

async function attempt(kind, message, request, show) {
  const turn = ++latest[kind];
  $("status").textContent = message;
  complain("");
  const [reply, error] = await request().then((value) => [value], (reason) => [null, reason]);
  if (turn !== latest[kind]) return false;
  $("status").textContent = "";
  error ? complain(error.message) : show(reply);
  return !error;
}

function remember() {
  try {
    sessionStorage.state = JSON.stringify({ held, replaced, question: $("question").value });
  } catch {
    delete sessionStorage.state; // too long to keep, and an older text must not come back
  }
}

// Replies on their way belong to a page that is no longer the one being asked.
function abandon() {
  latest.ask++;
  latest.load++;
  loading = Promise.resolve(true);
  $("status").textContent = "";
}

function edit() {
  $("text").hidden = where() !== "page";
  $("about").textContent = $("where").selectedOptions[0].title;
  $("marked").hidden = $("edit").hidden = $("result").hidden = true;
}

function replace(page) {
  if (held.text.trim() && !held.isExample && held.text !== page.text) replaced = held;
  held = page;
  $("text").value = page.text;
  $("where").value = "page";
  $("back").hidden = !replaced;
  edit();
  remember();
}

function load(message, request) {
  abandon();
  const done = attempt("load", message, request, (page) => {
    if (page.sources) {
      files = page;
      Object.assign($("files"), { hidden: false, disabled: false, selected: true, textContent: `${page.sources.length} files`, title: page.sources.join(", ") });
      edit();
      complain(page.skipped && `Skipped ${page.skipped}`);
    } else replace(page);
    $("question").focus();
  });
  loading = done;
  done.then(() => loading === done && (loading = Promise.resolve(true)));
}

async function askQuestion() {
  if (!(await loading)) return;
  const page = target();
  attempt("ask", "Reading…", () => ask($("question").value, page), (answer) => {
    page.page = answer.page;
    $("text").hidden = true;
    $("edit").hidden = page !== held;
    showAnswer(answer, answer.text ?? page.text);
  });
}

function openFiles(chosen) {
  if (chosen.length) load("Reading…", () => sendFiles(chosen));
}

function showExample({ text, question }) {
  abandon();
  $("question").value = question;
  replace({ text, isExample: true });
}

onSubmit("question-form", askQuestion);
onSubmit("wikipedia-form", () => load("Fetching…", () => fetchTitle($("title").value)));
$("question").oninput = remember;
$("text").oninput = () => {
  abandon();
  held = { text: $("text").value };
  remember();
};
$("where").onchange = () => {
  abandon();
  edit();
};
$("edit").onclick = () => {
  edit();
  const [box, text, [start, end]] = [$("text"), $("text").value, answerRange()];
  box.value = text.slice(0, end); // a text box tells only how tall all of its text is
  const top = box.scrollHeight > box.clientHeight ? box.scrollHeight - box.clientHeight / 2 : 0;
  box.value = text;
  box.setSelectionRange(start, end);
  box.focus();
  box.scrollTop = top;
};
$("back").onclick = () => {
  const page = replaced;
  replaced = null;
  abandon();
  replace(page);
};
$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  openFiles([...$("file").files]);
  $("file").value = ""; // so that choosing the same file again counts as a change
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFiles([...event.dataTransfer.files]);
  });
}

const examples = model.reads_stories ? model.examples : [await (await fetch("static/sample.json")).json()];
$("model").textContent = model.name;
$("wikipedia-form").hidden = $("wikipedia").hidden = $("wikipedia").disabled = model.reads_stories;
$("example").hidden = !examples.length;
$("examples").hidden = examples.length < 2;
$("examples").append(...examples.map(({ question }) => element("option", question)));
$("example").onclick = () => showExample(examples[$("examples").selectedIndex]);

if (sessionStorage.state) {
  const state = JSON.parse(sessionStorage.state);
  replaced = state.replaced;
  $("question").value = state.question;
  replace(state.held);
} else if ($("text").value || $("question").value) replace({ text: $("text").value });
else if (examples.length && !model.folder) showExample(examples[0]);
if (model.folder) {
  Object.assign($("folder"), { hidden: false, disabled: false, selected: !held.text, title: model.folder });
  edit();
}
