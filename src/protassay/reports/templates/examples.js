"use strict";
// Text from models and data reaches the page only as text nodes.
const data = JSON.parse(document.getElementById("example-data").textContent);
const { metric, texts, labels, lists, examples, results } = data;
const names = new Map(Object.entries(data.names));
const [search, chosen, only, order, count, list, more] = ["search", "result", "only", "order", "count", "list", "more"]
  .map((name) => document.getElementById(`example-${name}`));
const PAGE = 25;
const RESULT_TEXTS = ["prompt", "tool_calls", "reply", "error", "judge_reason"];
const PART_LISTS = {
  matched: "Matched",
  false: "False",
  missed: "Missed",
  implied: "Implied by a more specific term on the other side, so neither false nor missed",
  ungraded: "Not graded: in an aspect where the reference has no term, known before, or not in this ontology",
};
const FILTERS = {
  all: () => true,
  unrelated: (result, row) => examples.related[row] === false,
  related: (result, row) => examples.related[row] === true,
  unanswered: (result, row) => result.status[row] !== "answered",
};
// What the list shows. The menus may say otherwise for a moment, while the browser restores them.
let shown = { result: null, rows: [], choices: null };
let lowerCased;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function field(label, text) {
  return text ? element("div", "field", element("small", "", label), element("pre", "", text)) : null;
}

function named(label) {
  return names.has(label) ? `${label} ${names.get(label)}` : label;
}

function withNames(text) {
  return names.size ? text?.replace(/\w[\w:.-]*[\w-]/g, (id) => (names.has(id) ? `${id} (${names.get(id)})` : id)) : text;
}

function labelsOf(number) {
  const parts = (lists[number] ?? []).map((at) => (at < 0 ? `[${-at} more are in examples.parquet]` : labels[at]));
  return parts.map(named).join(names.size ? "\n" : " | ");
}

function reference(row) {
  const text = texts[examples.reference[row]] ?? "";
  return text.split(" ").some((word) => names.has(word)) ? text.split(" ").map(named).join("\n") : text;
}

function reply(result, row) {
  return result.kind === "model" ? texts[result.reply[row]] : withNames(texts[result.reply[row]]);
}

function closest(row) {
  if (examples.related[row] === null) return "";
  if (examples.closest_id[row] === null) return "no training hit";
  const relation = examples.related[row] ? "has a training relative" : "no training relative";
  return `${examples.closest_id[row]}, ${Math.round(100 * examples.closest_identity[row])}% identical; ${relation}`;
}

function outcome(result, row) {
  const scores = [[metric, result.score], ["judge", result.judge]].filter(([, column]) => column)
    .map(([name, column]) => `${name} ${column[row]?.toFixed(2) ?? "unknown"}`);
  return [...scores, ...(result.status[row] === "answered" ? [] : [result.status[row]])].join(", ");
}

function track(title, result, row, headings) {
  const length = examples.positions[row];
  const stretches = headings.flatMap((heading) => (lists[result[heading][row]] ?? []).filter((at) => at >= 0).map((at) => {
    const [first, last = first] = labels[at].split("-").map(Number);
    const stretch = element("i", title === "truth" ? "true" : heading);
    stretch.title = `${labels[at]}: ${heading}`;
    stretch.style.left = `${(100 * (Math.min(Math.max(first, 1), length) - 1)) / length}%`;
    stretch.style.width = `${(100 * Math.max(Math.min(last, length) - first + 1, 0)) / length}%`;
    return stretch;
  }));
  return [element("small", "", title), element("div", "residues", ...stretches)];
}

function drawing(result, row) {
  if (!examples.positions[row]) return null;
  const predicted = [result, ...results.filter((other) => other !== result)]
    .flatMap((each) => track(each.name, each, row, ["matched", "false"]));
  const ruler = element("small", "ruler", element("span", "", "1"), element("span", "", `${examples.positions[row]}`));
  return element("div", "field", element("small", "", "Along the sequence; solid is right, and striped is false"),
    element("div", "tracks", ...track("truth", result, row, ["matched", "missed"]), ...predicted, element("i", ""), ruler));
}

function contents(result, row) {
  const prompt = texts[result.prompt[row]];
  return [
    drawing(result, row),
    prompt ? field("Prompt", prompt) : field("Question, as eval asks it", texts[examples.question[row]]),
    field("Searches", texts[result.tool_calls[row]]),
    field("Reply", reply(result, row)),
    field("Why there is no answer", texts[result.error[row]]),
    field("Reference", reference(row)),
    field("The judge's reason", texts[result.judge_reason[row]]),
    ...Object.entries(PART_LISTS).map(([name, heading]) => field(heading, labelsOf(result[name][row]))),
    field("Closest training protein", `${closest(row)}\n${labelsOf(examples.closest_label[row])}`.trim()),
    ...results.filter((other) => other !== result)
      .map((other) => field(`${other.name}: ${outcome(other, row)}`, reply(other, row) || "(no reply)")),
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
  const inText = lowerCased.map((text) => text.includes(words));
  const inLabel = labels.map((label) => named(label).toLowerCase().includes(words));
  const inList = lists.map((parts) => parts.some((at) => inLabel[at]));
  const textColumns = [examples.question, examples.reference, ...RESULT_TEXTS.map((name) => result[name])];
  return (row) => textColumns.some((column) => inText[column[row]])
    || Object.keys(PART_LISTS).some((name) => inList[result[name][row]])
    || [examples.id[row], examples.closest_id[row] ?? ""].some((id) => id.toLowerCase().includes(words));
}

function showMore() {
  const start = list.children.length;
  list.append(...shown.rows.slice(start, start + PAGE).map((row) => entry(shown.result, row)));
  more.hidden = list.children.length === shown.rows.length;
  return list.children[start];
}

function refresh() {
  const choices = JSON.stringify([search, chosen, only, order].map((control) => control.value));
  if (choices === shown.choices) return;
  const result = results[chosen.value];
  const words = search.value.trim().toLowerCase();
  const found = searchFor(words, result);
  const rows = [...examples.id.keys()].filter((row) => FILTERS[only.value](result, row) && found(row));
  // An id may be typed without its subtask.
  const isExact = examples.id.map((id) => `/${id}`.toLowerCase().endsWith(`/${words}`));
  const direction = data.lowerIsBetter ? -order.value : order.value;
  rows.sort((a, b) => isExact[b] - isExact[a] || direction * (result.score[a] - result.score[b]));
  shown = { result, rows, choices };
  count.textContent = `${rows.length.toLocaleString("en")} of ${examples.id.length.toLocaleString("en")} example${examples.id.length === 1 ? "" : "s"}`;
  list.replaceChildren();
  showMore();
}

search.addEventListener("input", refresh);
for (const menu of [chosen, only, order]) menu.addEventListener("change", refresh);
more.addEventListener("click", () => showMore().firstChild.focus());
// After Back, the browser restores the menus once the page is shown, and fires no change.
addEventListener("pageshow", () => setTimeout(refresh));
refresh();
