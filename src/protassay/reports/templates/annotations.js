// The genome page's list and chart.
const categories = [...document.querySelectorAll(".category")];
const FILTERS = {
  all: () => true,
  annotated: (protein) => protein.annotated,
  sure: (protein) => protein.source === "hit",
  hedged: (protein) => protein.source === "putative" || protein.source === "entry",
  unnamed: (protein) => protein.annotated && !protein.source,
  rest: (protein) => !protein.annotated,
};
const ORDERS = {
  file: () => 0,
  surest: (row) => -row.confidence,
  // A protein with no finding has nothing to doubt.
  doubtful: (row) => (row.finding ? row.confidence : 2),
  identity: (row) => -(row.protein.hits[0]?.identity ?? 0),
};

function holdings(protein) {
  const count = (kind) => protein.findings.filter((finding) => finding.kind === kind).length;
  const nouns = { go: ["GO term"], interpro: ["InterPro entry", "InterPro entries"], description: ["description"] };
  return Object.entries(nouns).filter(([kind]) => count(kind)).map(([kind, noun]) => counted(count(kind), ...noun));
}

// The line below a protein's name: what it got and how surely, or why the search found it.
function standing({ protein, finding, isMatch, hit }) {
  const identity = protein.hits.length ? `best hit ${percent(protein.hits[0].identity, 1)} identical` : "no hit";
  const parts = [protein.predicted !== protein.product && protein.predicted && `predicted name: ${protein.predicted}`];
  if (isMatch) parts.push(`${finding.name ?? idOf(finding)}: ${finding.isWithheld ? "withheld" : `confidence ${finding.confidence.toFixed(2)}`}`);
  else if (finding) parts.push(holdings(protein).join(", "), `confidence up to ${finding.confidence.toFixed(2)}`);
  if (hit) parts.push(`similar to ${hit.id} ${hit.name}`);
  return protein.length ? [...parts, identity].filter(Boolean).join("; ") : protein.note;
}

function proteinEntry(row) {
  const { protein } = row;
  const aside = [protein.gene, ...protein.ec.map((each) => `EC ${each}`)].filter(Boolean).join(", ");
  const entry = expandable([
    element("b", "", protein.id), " ",
    element("span", "", protein.product || "skipped"), " ",
    aside && element("small", "", aside),
    protein.length > 0 && !protein.annotated && element("small", "tag", "nothing found"),
    protein.description && element("small", "line", `Your description: ${protein.description}`),
    element("small", "line", standing(row)),
  ], () => evidenceOf(protein));
  entry.classList.toggle("bare", !protein.annotated);
  return entry;
}

function rowsFor(query, choices) {
  const match = matcher(query);
  const rows = [];
  for (const protein of proteins.filter(FILTERS[choices.only])) {
    const why = match(protein);
    if (!why) continue;
    const finding = why.finding ?? surest(protein.findings.filter((each) => !each.isWithheld));
    const row = { ...why, protein, finding, isMatch: Boolean(why.finding), confidence: finding ? strength(finding) : 0 };
    if (row.confidence >= Number(choices.confidence)) rows.push(row);
  }
  return rows;
}

// A term's name means the term alone, which must not hide the proteins that only have its words.
function offerOfWords(query, choices, rows) {
  const search = query.whole.split(" ").map((word) => `"${word}"`).join(" ");
  const listed = new Set(rows.map((row) => row.protein));
  const others = rowsFor(parseSearch(search), choices).filter((row) => !listed.has(row.protein));
  if (!others.length) return [];
  const button = element("button", "", "Search the words instead");
  button.addEventListener("click", () => {
    proteinList.choose({ ...choices, search });
    proteinList.count.focus();
  });
  return [` Without the term, but with these words: ${number(others.length)} more. `, button];
}

function selectProteins(choices) {
  const query = parseSearch(choices.search);
  const rows = rowsFor(query, choices);
  const key = ORDERS[choices.order];
  const isWithheld = (row) => Boolean(row.finding?.isWithheld);
  rows.sort((a, b) => Boolean(b.isExact) - Boolean(a.isExact) || isWithheld(a) - isWithheld(b) || key(a) - key(b));
  const remarks = [query.conditions.map((condition) => condition.meaning).join(" ")];
  const withheld = rows.filter(isWithheld).length;
  if (withheld) remarks.push(` The number is withheld from ${number(withheld)} of them, listed last.`);
  if (query.isName) remarks.push(...offerOfWords(query, choices, rows));
  for (const button of categories) {
    button.setAttribute("aria-pressed", query.conditions.some(({ term }) => terms[term]?.id === button.value));
  }
  return { rows, remarks, entry: proteinEntry };
}

const proteinList = new PagedList("protein", { noun: "protein", total: proteins.length, pageSize: 50, select: selectProteins });
for (const button of categories) {
  button.addEventListener("click", () => {
    if (button.getAttribute("aria-pressed") === "true") return proteinList.choose({});
    // Any other filter would list fewer proteins than the bar counts.
    proteinList.choose({ search: button.value, order: proteinList.choices().order });
    document.getElementById("to-proteins").scrollIntoView();
    proteinList.count.focus({ preventScroll: true });
  });
}
