"use strict";
// Text from models and data reaches the page only as text nodes.
const { metric, texts, examples, results } = JSON.parse(document.getElementById("example-data").textContent);
const [search, chosen, only, order, count, list, more] = ["search", "result", "only", "order", "count", "list", "more"]
  .map((name) => document.getElementById(`example-${name}`));
const PAGE = 25;
const RESULT_TEXTS = ["prompt", "reply", "error"];
const FILTERS = {
  all: () => true,
  unrelated: (result, row) => examples.related[row] === false,
  related: (result, row) => examples.related[row] === true,
  unanswered: (result, row) => result.status[row] !== "answered",
};
let lowerCased, matching;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function field(label, text) {
  return text ? element("div", "field", element("small", "", label), element("pre", "", text)) : null;
}

function closest(row) {
  if (examples.related[row] === null) return "";
  if (examples.closest_id[row] === null) return "no training hit";
  const relation = examples.related[row] ? "has a training relative" : "no training relative";
  return `${examples.closest_id[row]}, ${Math.round(100 * examples.closest_identity[row])}% identical; ${relation}`;
}

function outcome(result, row) {
  const status = result.status[row] === "answered" ? "" : `, ${result.status[row]}`;
  return `${metric} ${result.score[row].toFixed(2)}${status}`;
}

function contents(result, row) {
  const prompt = texts[result.prompt[row]];
  return [
    prompt ? field("Prompt", prompt) : field("Question, as eval asks it", texts[examples.question[row]]),
    field("Reply", texts[result.reply[row]]),
    field("Why there is no answer", texts[result.error[row]]),
    field("Reference", texts[examples.reference[row]]),
    field("Matched", texts[result.matched[row]]),
    field("False", texts[result.false[row]]),
    field("Missed", texts[result.missed[row]]),
    field("Closest training protein", `${closest(row)}\n${texts[examples.closest_label[row]] ?? ""}`.trim()),
    ...results.filter((other) => other !== result)
      .map((other) => field(`${other.name}: ${outcome(other, row)}`, texts[other.reply[row]] || "(no reply)")),
  ].filter(Boolean);
}

function entry(result, row) {
  const line = element("summary", "", element("b", "", examples.id[row]), element("span", "", outcome(result, row)),
    element("small", "", closest(row)));
  const details = element("details", "", line);
  details.addEventListener("toggle", () => details.append(...contents(result, row)), { once: true });
  return details;
}

function searchFor(words, result) {
  if (!words) return () => true;
  lowerCased ??= texts.map((text) => text.toLowerCase());
  const holds = lowerCased.map((text) => text.includes(words));
  const columns = [examples.question, examples.reference, ...RESULT_TEXTS.map((name) => result[name])];
  return (row) => columns.some((column) => holds[column[row]])
    || [examples.id[row], examples.closest_id[row] ?? ""].some((id) => id.toLowerCase().includes(words));
}

function showMore() {
  const shown = list.children.length;
  list.append(...matching.slice(shown, shown + PAGE).map((row) => entry(results[chosen.value], row)));
  more.hidden = list.children.length === matching.length;
}

function refresh() {
  const result = results[chosen.value];
  const found = searchFor(search.value.trim().toLowerCase(), result);
  matching = [...examples.id.keys()].filter((row) => FILTERS[only.value](result, row) && found(row));
  matching.sort((a, b) => order.value * (result.score[a] - result.score[b]));
  count.textContent = `${matching.length.toLocaleString("en")} of ${examples.id.length.toLocaleString("en")} examples`;
  list.replaceChildren();
  showMore();
}

chosen.append(...results.map((result, number) => new Option(result.name, number)));
search.addEventListener("input", refresh);
for (const menu of [chosen, only, order]) menu.addEventListener("change", refresh);
more.addEventListener("click", showMore);
refresh();
