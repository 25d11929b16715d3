// Shows an answer: its evidence, the memory's hops, and its place in the page.

import { $, element } from "./dom.js";

const SHOWN_FACTS = 8;
const percent = (share) => Math.round(100 * share);

let shown = null; // the answer on display, and its page as code points, which offsets count
const slice = (start, end) => shown.characters.slice(start, end).join("");

function shaded(node, gate) {
  node.style.setProperty("--gate", gate);
  return node;
}

function withAnswerMarked(start, end) {
  const { answer } = shown;
  const [from, to] = [Math.max(start, answer.start), Math.min(end, answer.end)]; // a list spans several facts
  if (answer.start === null || from >= to) return [slice(start, end)];
  return [slice(start, from), element("mark", slice(from, to)), slice(to, end)];
}

function placeOf({ source, section, page_number: number }) {
  const link = /^https?:\/\//.test(source) && element("a", source, { href: source, rel: "noreferrer" });
  const parts = [link || source, section, number && `page ${number}`].filter(Boolean);
  return parts.flatMap((part) => [", ", part]).slice(1);
}

export function showAnswer(answer, text) {
  // Hops after the end of the passes gate nothing, and are left out.
  const hops = [...(answer.attention[0] ?? []).keys()].filter((hop) => answer.attention.some((gates) => gates[hop]));
  shown = { answer, hops, characters: Array.from(text) };
  showVerdict(answer);
  showEvidence(answer);
  $("memory").hidden = $("hops").hidden = !hops.length;
  $("hop-names").replaceChildren(...[...hops.map((hop) => `Hop ${hop + 1}`), "Fact"].map((name) => element("th", name)));
  $("hop-choices").replaceChildren(...hops.map((hop) => {
    const choice = { type: "radio", name: "hop", checked: hop === hops.at(-1), onchange: () => markPage(hop) };
    return element("label", [element("input", [], choice), `hop ${hop + 1}`]);
  }));
  $("marked").hidden = $("result").hidden = false;
  showGates(false);
  markPage(hops.at(-1));
}

// Where the answer, or else its evidence, stands in the text, as a textarea counts.
export function answerRange() {
  const { start, end } = shown.answer.start === null ? shown.evidence : shown.answer;
  return [start, end].map((offset) => slice(0, offset).length);
}

function showVerdict(answer) {
  const declined = answer.answer === null;
  const others = answer.undecided ? [] : answer.options.slice(declined ? 0 : 1).filter((o) => declined || o.confidence >= 0.005);
  const listed = others.map((option) => `${option.text} (${percent(option.confidence)}%)`).join(" · ");
  $("answer").textContent = answer.answer ?? (answer.undecided ? "Undecided. This bears on it:" : "The page does not seem to say.");
  $("answer").classList.toggle("guess", answer.is_guess);
  $("answer").classList.toggle("declined", declined);
  $("meter").value = answer.confidence;
  $("confidence").textContent = `${answer.is_guess ? "Only a guess: " : ""}${percent(answer.confidence)}% confidence`;
  $("others").textContent = listed && `${declined ? "Nearest" : "Also considered"}: ${listed}`;
  $("corrections").textContent = answer.corrections.map(([typed, read]) => `Read “${typed}” as “${read}”.`).join(" ");
  $("note").textContent = answer.note;
  const unknown = answer.unknown_words.join(", ");
  $("unknown").textContent = unknown && `Unknown to this model: ${unknown}`;
}

function showEvidence(answer) {
  const { evidence_start: start = 0, evidence_end: end = 0 } = answer.options[0] ?? {};
  shown.evidence = { start, end };
  $("support").hidden = start === end || (answer.answer === null && !answer.undecided);
  $("steps").replaceChildren(...answer.steps.map((step) => element("blockquote", [step.text, element("p", placeOf(step), { className: "quiet" })])));
  $("evidence").replaceChildren(...withAnswerMarked(start, end));
  $("place").replaceChildren(...placeOf(answer));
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
  const { answer } = shown;
  const nodes = [];
  let position = 0;
  let focus = { gate: -1 };
  answer.facts.forEach(({ start, end }, fact) => {
    start = Math.max(start, position); // the parts of one very long word share its characters
    if (start >= end) return;
    const content = withAnswerMarked(start, end);
    const gate = answer.attention[fact][hop] ?? 0;
    const node = shaded(element("span", content, { title: `Gate: ${percent(gate)}%` }), gate);
    const isEvidence = shown.evidence.start < end && start < shown.evidence.end;
    if (isEvidence) shown.node = node;
    const claim = isEvidence && hop === shown.hops.at(-1) ? Infinity : gate;
    if (claim > focus.gate) focus = { gate: claim, node };
    nodes.push(slice(position, start), node);
    position = end;
  });
  $("page").replaceChildren(...nodes, slice(position));
  $("page").scrollTop = (focus.node?.offsetTop ?? 0) - $("page").clientHeight / 2;
}

$("jump").onclick = () => {
  shown.node.scrollIntoView({ block: "center" });
  $("page").focus({ preventScroll: true });
};
