// Which proteins a search means. A GO term includes its descendants, and an EC number the levels below it.
const { texts, terms, otherIds, proteins } = pageData("protein");
const GO_ID = /^go[:_]?(\d{1,7})$/;
const EC_NUMBER = /^(ec[:_-]?)?([1-7](?:\.(?:n?\d+|[-*x])){0,3})\.?$/;
const WRITTEN_EC = /(?<![\w.])[1-7](?:\.(?:n?\d+|-)){3}(?![\w-])/g;

// Parents come before their children, so each term's lineage is at hand for the next.
const lineages = [];
for (const [at, term] of terms.entries()) lineages.push(new Set([at, ...term.parents.flatMap((parent) => [...lineages[parent]])]));
const termsById = new Map([...terms.map((term, at) => [term.id, at]), ...Object.entries(otherIds)]);
const termsByName = new Map(terms.map((term, at) => [plain(term.name), at]));

for (const protein of proteins) {
  protein.hits = protein.hits.map(([id, name, length, identity, bits, evalue, start, stop, hitStart, hitStop]) =>
    ({ id: texts[id], name: texts[name], length, identity, bits, evalue, start, stop, hitStart, hitStop }));
  protein.findings = protein.findings.map(([kind, label, name, evidence, confidence, supporters, isWithheld]) =>
    ({ kind: texts[kind], label: texts[label], name: texts[name], evidence: texts[evidence], confidence, supporters, isWithheld, term: termsById.get(texts[label]) }));
}

function plain(text) {
  return text.toLowerCase().trim().split(/\s+/).join(" ");
}

// A withheld EC number's confidence is not the protein's.
function strength(finding) {
  return finding.isWithheld ? 0 : finding.confidence;
}

function surest(findings) {
  return findings.reduce((best, finding) => (best && strength(best) >= strength(finding) ? best : finding), null);
}

function textOf(protein) {
  return protein.text ??= plain([
    protein.id, protein.description, protein.product, protein.predicted, protein.gene, ...protein.ec.map((each) => `EC ${each}`),
    ...protein.hits.flatMap((hit) => [hit.id, hit.name]), ...protein.findings.flatMap((finding) => [finding.label, finding.name]),
  ].join(" | "));
}

// A condition has a `meaning` for the reader. `isMetBy` tests a finding, and `isStatedBy` what else a protein has.
function termCondition(term, id) {
  const meaning = term === undefined ? `No protein has ${id}.` : `With ${terms[term].name} (${terms[term].id}), or a term below it.`;
  return { term, meaning, isMetBy: (finding) => lineages[finding.term]?.has(term), isStatedBy: () => false };
}

function ecCondition(written, isBare) {
  const levels = written.split(".").map((level) => (/\d/.test(level) ? level : "-"));
  const fits = (other) => levels.every((level, at) => level === "-" || level === other.split(".")[at]);
  const isStatedBy = (protein) => [...protein.ec, ...protein.description.match(WRITTEN_EC) ?? []].some(fits)
    // "5.4" may be from "5.4 kDa".
    || (isBare && plain(protein.description).split(" ").includes(written));
  const meaning = `With EC ${[...levels, "-", "-", "-"].slice(0, 4).join(".")}.`;
  return { meaning, isMetBy: (finding) => finding.kind === "ec" && fits(finding.label), isStatedBy };
}

function conditionOf(word) {
  const bare = word.replace(/^[([]|[)\]]$/g, "");
  const [, digits] = GO_ID.exec(bare) ?? [];
  const [, prefix, ec] = EC_NUMBER.exec(bare) ?? [];
  if (digits) {
    const id = `GO:${digits.padStart(7, "0")}`;
    return termCondition(termsById.get(id), id);
  }
  // Neither "subunit 2" nor the gene "ec1" is about enzymes.
  return ec && (ec.includes(".") || prefix?.length > 2) ? ecCondition(ec, !prefix) : null;
}

function parseSearch(search) {
  const joined = search.replace(/\b(go|ec|e\.c\.)(?:\s*[:=]\s*|\s+)(?=\d)/gi, (_, name) => `${name.replaceAll(".", "")}:`);
  const query = { conditions: [], words: [], isLiteral: false, whole: plain(search) };
  if (termsByName.has(query.whole)) return { ...query, isName: true, conditions: [termCondition(termsByName.get(query.whole))] };
  // Ids may be pasted as a list, with no spaces.
  for (const { text, isQuoted } of wordsOf(joined.replace(/[,;](?=go|ec|[1-7]\.)/gi, " "))) {
    const condition = !isQuoted && conditionOf(text);
    if (condition) query.conditions.push(condition);
    else query.words.push(plain(text));
    query.isLiteral ||= isQuoted;
  }
  return query;
}

// The terms in whose name each of the words begins a word. "membrane" must not mean "non-membrane-bounded organelle".
function termsNamed(words) {
  return [...termsByName].filter(([name]) => words.every((word) => ` ${name}`.includes(` ${word}`))).map(([, term]) => term);
}

// Returns a test for proteins. It gives null, or why one matches: the `finding` that decides, or else a `hit`.
function matcher({ conditions, words, isLiteral, whole }) {
  const named = words.length && !isLiteral ? termsNamed(words) : [];
  const isBelowNamed = lineages.map((lineage) => named.some((term) => lineage.has(term)));
  const hasWords = (...parts) => {
    const text = parts.join(" | ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (protein) => {
    // An id may look like anything.
    if (protein.id.toLowerCase() === whole) return { isExact: true };
    const deciding = [];
    for (const condition of conditions) {
      const finding = surest(protein.findings.filter(condition.isMetBy));
      if (finding && !finding.isWithheld) deciding.push(finding);
      else if (condition.isStatedBy(protein)) continue;
      else if (finding) deciding.push(finding);
      else return null;
    }
    let hit;
    if (words.length) {
      const finding = surest(protein.findings.filter((each) => isBelowNamed[each.term] || hasWords(each.label, each.name)));
      if (!finding && !hasWords(textOf(protein))) return null;
      if (finding) deciding.push(finding);
      else if (!hasWords(protein.id, protein.description, protein.product, protein.predicted, protein.gene)) hit = protein.hits.find((each) => hasWords(each.id, each.name));
    }
    // Of several conditions, the least sure one decides.
    return { finding: deciding.sort((a, b) => strength(a) - strength(b))[0], hit };
  };
}
