// Whatever comes from a page, a question or the server enters the document as text nodes only.

const SHOWN_FACTS = 8;
const $ = (id) => document.getElementById(id);
const percent = (share) => Math.round(100 * share);

let held = null; // the page that the server has read: {page, text, send}; null once the text is edited
let shown = null; // the answer on display, and its page as code points, which offsets count
let latest = 0; // replies to requests before this one are dropped

function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[children].flat());
  return node;
}

function shaded(node, gate) {
  node.style.setProperty("--gate", gate);
  return node;
}

async function post(path, body) {
  const isFile = body instanceof File;
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server did not answer, or the page is too large.")));
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

async function attempt(message, request, show) {
  const turn = ++latest;
  $("status").textContent = message;
  $("error").hidden = true;
  try {
    const reply = await request();
    if (turn === latest) show(reply);
  } catch (error) {
    if (turn !== latest) return;
    edit();
    Object.assign($("error"), { textContent: error.message, hidden: false });
  }
  if (turn === latest) $("status").textContent = "";
}

async function ask(question) {
  const body = { question, top_k: 3 };
  const { page, text, send } = held ?? { text: $("text").value };
  // A file is sent again as a file: its bare text would have lost its headings and page numbers.
  const afresh = async () => post("api/ask", send ? { ...body, page: (await send()).page } : { ...body, text });
  const again = (error) => (error.status === 404 ? afresh() : Promise.reject(error));
  return { text, send, answer: await (page ? post("api/ask", { ...body, page }).catch(again) : afresh()) };
}

function edit() {
  $("text").hidden = false;
  $("marked").hidden = $("edit").hidden = $("result").hidden = true;
}

function forget() {
  held = null;
  latest++;
  $("status").textContent = "";
}

function load(page) {
  held = page;
  $("text").value = page.text;
  edit();
  $("question").focus();
}

function showAnswer({ text, send, answer }) {
  held = { page: answer.page, text, send };
  shown = { answer, characters: Array.from(text) };
  const declined = answer.answer === null;
  const others = answer.undecided ? [] : answer.options.slice(declined ? 0 : 1).filter((o) => declined || o.confidence >= 0.005);
  const listed = others.map((option) => `${option.text} (${percent(option.confidence)}%)`).join(" · ");
  const silence = answer.undecided ? `Undecided. This bears on it: “${answer.evidence}”` : "The page does not seem to say.";
  $("answer").textContent = answer.answer ?? silence;
  $("answer").classList.toggle("guess", answer.is_guess);
  $("answer").classList.toggle("declined", declined);
  $("meter").value = answer.confidence;
  $("confidence").textContent = `${answer.is_guess ? "Only a guess: " : ""}${percent(answer.confidence)}% confidence`;
  const place = [answer.section, answer.page_number && `page ${answer.page_number}`].filter(Boolean).join(", ");
  $("place").textContent = declined && !answer.undecided ? "" : place;
  $("note").textContent = answer.note;
  $("others").textContent = listed && `${declined ? "Nearest" : "Also considered"}: ${listed}`;
  const unknown = answer.unknown_words.join(", ");
  $("unknown").textContent = unknown && `Unknown to this model: ${unknown}`;

  // Hops after the end of the passes gate nothing, and are left out.
  const hops = [...answer.attention[0].keys()].filter((hop) => answer.attention.some((gates) => gates[hop]));
  shown.hops = hops;
  $("memory").hidden = $("hops").hidden = !hops.length;
  $("hop-names").replaceChildren(...[...hops.map((hop) => `Hop ${hop + 1}`), "Fact"].map((name) => element("th", name)));
  $("hop-choices").replaceChildren(...hops.map((hop) => {
    const choice = { type: "radio", name: "hop", checked: hop === hops.at(-1), onchange: () => markPage(hop) };
    return element("label", [element("input", [], choice), `hop ${hop + 1}`]);
  }));
  $("text").hidden = true;
  $("marked").hidden = $("edit").hidden = $("result").hidden = false;
  showGates(false);
  markPage(hops.at(-1));
}

function showGates(all) {
  const { answer: { facts, attention }, hops } = shown;
  const highest = (fact) => Math.max(...attention[fact]);
  const chosen = [...facts.keys()].sort((a, b) => highest(b) - highest(a)).slice(0, all ? undefined : SHOWN_FACTS);
  const cell = (gate) => shaded(element("td", `${percent(gate)}`, { className: gate > 0.6 ? "gate strong" : "gate" }), gate);
  const row = (fact) => element("tr", [...hops.map((hop) => cell(attention[fact][hop])), element("td", facts[fact].text)]);
  $("gates").replaceChildren(...chosen.sort((a, b) => a - b).map(row));
  Object.assign($("all-facts"), {
    hidden: facts.length <= SHOWN_FACTS,
    ariaExpanded: all,
    textContent: all ? "Show only the highest gates" : `Show all ${facts.length} facts that were read`,
    onclick: () => showGates(!all),
  });
}

function markPage(hop) {
  const { answer, characters } = shown;
  const slice = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let position = 0;
  let focus = { gate: -1 };
  answer.facts.forEach(({ start, end }, fact) => {
    start = Math.max(start, position); // the parts of one very long word share its characters
    if (start >= end) return;
    const [from, to] = [Math.max(start, answer.start), Math.min(end, answer.end)]; // a list spans several facts
    const holdsAnswer = answer.start !== null && from < to;
    const content = holdsAnswer ? [slice(start, from), element("mark", slice(from, to)), slice(to, end)] : slice(start, end);
    const gate = answer.attention[fact][hop] ?? 0;
    const node = shaded(element("span", content, { title: `Gate: ${percent(gate)}%` }), gate);
    const claim = holdsAnswer && hop === shown.hops.at(-1) ? Infinity : gate;
    if (claim > focus.gate) focus = { gate: claim, node };
    nodes.push(slice(position, start), node);
    position = end;
  });
  $("page").replaceChildren(...nodes, slice(position));
  $("page").scrollTop = focus.node.offsetTop - $("page").clientHeight / 2;
}

function openFile(file) {
  const send = () => post(`api/pages?name=${encodeURIComponent(file.name)}`, file);
  if (file) attempt("Reading the file…", async () => ({ ...(await send()), send }), load);
}

function onSubmit(form, handle) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

onSubmit("question-form", () => attempt("Reading…", () => ask($("question").value), showAnswer));
onSubmit("wikipedia-form", () => attempt("Fetching…", () => post("api/pages", { wikipedia: $("title").value }), load));
$("text").oninput = forget;
$("edit").onclick = () => {
  edit();
  $("text").focus();
};
$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  openFile($("file").files[0]);
  $("file").value = ""; // so that choosing the same file again counts as a change
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFile(event.dataTransfer.files[0]);
  });
}

const getJSON = async (path) => (await fetch(path)).json();
const model = await getJSON("api/model");
const examples = model.reads_stories ? model.examples : [await getJSON("static/sample.json")];

function showExample({ text, question }) {
  forget();
  load({ text });
  $("question").value = question;
}

$("model").textContent = model.name;
$("wikipedia-form").hidden = model.reads_stories;
$("examples").hidden = !examples.length;
$("examples").append(
  element("option", "Examples", { disabled: true, selected: true }),
  ...examples.map(({ question }) => element("option", question)),
);
$("examples").onchange = () => {
  showExample(examples[$("examples").selectedIndex - 1]);
  $("examples").focus(); // arrow keys go on through the list
};
if (examples.length && !$("text").value && !$("question").value) showExample(examples[0]);
