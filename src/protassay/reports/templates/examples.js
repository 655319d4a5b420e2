// The report's list: every example, as each result answered it.
const data = pageData("example");
const { texts, labels, lists, examples, results } = data;
const names = new Map(Object.entries(data.names));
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
let lowerCased;

function field(label, text) {
  return text ? element("div", "field", element("small", "", label), element("pre", "", text)) : null;
}

function named(label) {
  return names.has(label) ? `${label} ${names.get(label)}` : label;
}

function withNames(text) {
  return names.size ? text?.replace(/\w[\w:.-]*[\w-]/g, (id) => (names.has(id) ? `${id} (${names.get(id)})` : id)) : text;
}

function listed(list) {
  return (lists[list] ?? []).filter((at) => at >= 0);
}

function labelsOf(list, scores = new Map()) {
  const parts = (lists[list] ?? []).map((at) => (at < 0 ? `[${-at} more are in examples.parquet]` : withScore(at, scores)));
  return parts.join(names.size || scores.size ? "\n" : " | ");
}

function withScore(at, scores) {
  return named(labels[at]) + (scores.has(at) ? ` (${scores.get(at).toFixed(2)})` : "");
}

function labelScores(result, row) {
  return new Map(listed(result.scored_labels[row]).map((at, place) => [at, result.label_scores[row][place]]));
}

function labelFields(result, row) {
  const scores = labelScores(result, row);
  const shown = new Set(Object.keys(PART_LISTS).flatMap((name) => listed(result[name][row])));
  const others = [...scores.keys()].filter((at) => !shown.has(at)).map((at) => withScore(at, scores));
  return [
    ...Object.entries(PART_LISTS).map(([name, heading]) => field(heading, labelsOf(result[name][row], scores))),
    field("The highest scores among those that it does not name", others.join("\n")),
  ];
}

function reference(row) {
  const text = texts[examples.reference[row]] ?? "";
  return text.split(" ").some((word) => names.has(word)) ? text.split(" ").map(named).join("\n") : text;
}

function reply(result, row) {
  return result.kind === "model" ? texts[result.reply[row]] : withNames(texts[result.reply[row]]);
}

function otherReply(result, row) {
  const scored = result.kind === "model" && labelsOf(result.scored_labels[row], labelScores(result, row));
  return scored || withNames(texts[result.reply[row]]) || "(no reply)";
}

function closest(row) {
  const { related, closest_id: hit, closest_identity: identity, relative_id: relative } = examples;
  if (related[row] === null) return "";
  if (hit[row] === null) return "no training hit";
  const best = `${hit[row]}, ${percent(identity[row])} identical`;
  if (relative[row] && relative[row] !== hit[row]) {
    return `best hit ${best}; relative ${relative[row]}, ${percent(examples.relative_identity[row])} identical`;
  }
  return `${best}; ${related[row] ? "has a training relative" : "no training relative"}`;
}

function outcome(result, row) {
  const scores = result.scores.map(({ name, values }) => `${name} ${values[row]?.toFixed(2) ?? "unknown"}`);
  return [...scores, ...(result.status[row] === "answered" ? [] : [result.status[row]])].join(", ");
}

function track(title, result, row, headings) {
  const length = examples.positions[row];
  const stretches = headings.flatMap((heading) => listed(result[heading][row]).map((at) => {
    const [first, last = first] = labels[at].split("-").map(Number);
    const stretch = element("i", title === "truth" ? "true" : heading);
    stretch.title = `${labels[at]}: ${heading}`;
    stretch.style.left = `${(100 * (Math.min(Math.max(first, 1), length) - 1)) / length}%`;
    stretch.style.width = `${(100 * Math.max(Math.min(last, length) - first + 1, 0)) / length}%`;
    return stretch;
  }));
  let drawn = element("div", "residues", ...stretches);
  if (!stretches.length) {
    const status = title === "truth" ? "answered" : result.status[row];
    drawn = element("div", "residues", element("small", "", status === "answered" ? "no residues" : `no answer: ${status}`));
    drawn.classList.toggle("unanswered", status !== "answered");
  }
  return [element("small", "", title), drawn];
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
    ...labelFields(result, row),
    field("Closest training protein", `${closest(row)}\n${labelsOf(examples.closest_label[row])}`.trim()),
    ...results.filter((other) => other !== result)
      .map((other) => field(`${other.name}: ${outcome(other, row)}`, otherReply(other, row))),
  ];
}

function entry(result, row) {
  const line = [element("b", "", examples.id[row]), " ", element("span", "", outcome(result, row)), " ", element("small", "", closest(row))];
  return expandable(line, () => contents(result, row));
}

// The words must all be in one text or label. Across a prompt and its replies, most words are somewhere.
function searchFor(words, result) {
  if (!words.length) return () => true;
  const hasWords = (text) => words.every((word) => text.includes(word.text));
  lowerCased ??= texts.map((text) => text.toLowerCase());
  const inText = lowerCased.map(hasWords);
  const inLabel = labels.map((label) => hasWords(named(label).toLowerCase()));
  const inList = lists.map((parts) => parts.some((at) => inLabel[at]));
  const textColumns = [examples.question, examples.reference, ...RESULT_TEXTS.map((name) => result[name])];
  return (row) => textColumns.some((column) => inText[column[row]])
    || Object.keys(PART_LISTS).some((name) => inList[result[name][row]])
    || hasWords([examples.id[row], examples.closest_id[row], examples.relative_id[row]].join("\n").toLowerCase());
}

// Worst first, by the first score and then by the next. An unknown score counts as the worst.
function compareScores(result, a, b) {
  for (const { values, lowerIsBetter } of result.scores) {
    if (values[a] === values[b]) continue;
    if (values[a] === null || values[b] === null) return values[a] === null ? -1 : 1;
    return lowerIsBetter ? values[b] - values[a] : values[a] - values[b];
  }
  return 0;
}

function selectExamples(choices) {
  const result = results[choices.result];
  const search = choices.search.trim().toLowerCase();
  const found = searchFor(wordsOf(search), result);
  const rows = [...examples.id.keys()].filter((row) => FILTERS[choices.only](result, row) && found(row));
  // An id may be typed without its subtask.
  const isExact = examples.id.map((id) => `/${id}`.toLowerCase().endsWith(`/${search}`));
  rows.sort((a, b) => isExact[b] - isExact[a] || choices.order * compareScores(result, a, b));
  const remarks = result.scores.flatMap(({ meaning }) => meaning ?? []);
  return { rows, remarks, entry: (row) => entry(result, row) };
}

new PagedList("example", { noun: "example", total: examples.id.length, pageSize: 25, select: selectExamples });
