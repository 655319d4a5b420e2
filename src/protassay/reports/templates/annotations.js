"use strict";
// Text from the user's files reaches the page only as text nodes.
const { texts, proteins } = JSON.parse(document.getElementById("protein-data").textContent);
const [search, only, count, list, more] = ["search", "only", "count", "list", "more"]
  .map((name) => document.getElementById(`protein-${name}`));
const categories = [...document.querySelectorAll(".category")];
const PAGE = 50;
const KINDS = { go: "GO term", interpro: "InterPro entry", ec: "EC number", description: "Description" };
let matching, category;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function table(headings, rows) {
  if (!rows.length) return null;
  const head = element("thead", "", element("tr", "", ...headings.map((text) => element("th", "", text))));
  const body = rows.map(([first, ...rest]) =>
    element("tr", "", element("th", "", ...first), ...rest.map((cell) => element("td", "", ...cell))));
  return element("div", "field scroll", element("table", "", head, element("tbody", "", ...body)));
}

function hitRow([id, name, identity, bits, start, stop], length) {
  const span = element("div", "span");
  span.style.left = `${(100 * (start - 1)) / length}%`;
  span.style.width = `${(100 * (stop - start + 1)) / length}%`;
  return [
    [id, element("small", "", name)],
    [`${Math.round(100 * identity)}%`, element("small", "", `${bits} bits`)],
    [element("div", "track", span), element("small", "", `${start} to ${stop}`)],
  ];
}

function findingRow([kind, label, name, evidence, confidence, supporters]) {
  return [
    [texts[name] || texts[label], element("small", "", `${KINDS[texts[kind]]} ${(texts[name] && texts[label]) || ""}`)],
    [confidence.toFixed(2)],
    [supporters === 1 ? "1 hit" : `${supporters} hits`, element("small", "", texts[evidence])],
  ];
}

function contents(protein) {
  const removed = protein.removed ? ` GO terms removed as impossible in the taxon: ${protein.removed}.` : "";
  return [
    element("p", "field", protein.note + removed),
    table(["Hit", "Identity", `Where it aligns, in ${protein.length} residues`], protein.hits.map((hit) => hitRow(hit, protein.length))),
    table(["Finding", "Confidence", "Supported by"], protein.findings.map(findingRow)),
  ].filter(Boolean);
}

function entry(protein) {
  const aside = [protein.gene, ...protein.ec.map((number) => `EC ${number}`)].filter(Boolean).join(", ");
  const line = element("summary", "", element("b", "", protein.id), element("span", "", protein.product || "skipped"),
    element("small", "", aside));
  const details = element("details", "", line);
  details.addEventListener("toggle", () => details.append(...contents(protein)), { once: true });
  return details;
}

function searchable(protein) {
  return protein.searchable ??= [
    protein.id, protein.product, protein.gene, ...protein.ec.map((number) => `EC ${number}`),
    ...protein.hits.map(([id]) => id), ...protein.findings.flatMap(([, label, name]) => [texts[label], texts[name]]),
  ].join("\n").toLowerCase();
}

function showMore() {
  list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(entry));
  more.hidden = list.children.length === matching.length;
}

function refresh() {
  const words = search.value.trim().toLowerCase();
  matching = proteins.filter((protein) => (only.value === "all" || protein.annotated === (only.value === "annotated"))
    && (!category || protein.slim.includes(Number(category.value)))
    && (!words || searchable(protein).includes(words)));
  const within = category ? `, in ${category.firstChild.textContent}` : "";
  count.textContent = `${matching.length.toLocaleString("en")} of ${proteins.length.toLocaleString("en")} proteins${within}`;
  list.replaceChildren();
  showMore();
}

for (const button of categories) {
  button.addEventListener("click", () => {
    category = category === button ? null : button;
    for (const other of categories) other.setAttribute("aria-pressed", other === category);
    refresh();
  });
}
search.addEventListener("input", refresh);
only.addEventListener("change", refresh);
more.addEventListener("click", showMore);
refresh();
