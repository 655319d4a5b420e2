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
  return protein.text ??= [
    protein.id, protein.description, protein.product, protein.predicted, protein.gene, ...protein.ec.map((each) => `EC ${each}`),
    ...protein.hits.flatMap((hit) => [hit.id, hit.name]), ...protein.findings.flatMap((finding) => [finding.label, finding.name]),
  ].join(" | ").toLowerCase();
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

// For each term, the ways in which the words name it or an ancestor. Each way is the words that are left over.
function readingsOf(words) {
  const own = terms.map((term) => {
    const name = plain(term.name).split(" ");
    // A word must begin a word of the name, or "membrane" would mean "non-membrane-bounded organelle".
    if (words.every((word) => name.some((part) => part.startsWith(word)))) return [];
    return name.every((part) => words.includes(part)) ? words.filter((word) => !name.includes(word)) : null;
  });
  return lineages.map((lineage) => [...lineage].map((term) => own[term]).filter(Boolean));
}

function holdsAll(text, words) {
  return words.every((word) => text.includes(word));
}

// Returns null, or why a protein has the words: a `finding` that says them all, or else perhaps a `hit`.
function wordMatch(protein, words, readings) {
  const text = textOf(protein);
  const isInText = holdsAll(text, words);
  const isIn = (...parts) => isInText && holdsAll(parts.join(" | ").toLowerCase(), words);
  const isMeant = (finding) => readings[finding.term]?.some((rest) => holdsAll(text, rest)) || isIn(finding.label, finding.name);
  const finding = surest(protein.findings.filter(isMeant));
  if (finding) return { finding };
  if (!isInText) return null;
  const isOwn = isIn(protein.id, protein.description, protein.product, protein.predicted, protein.gene);
  return { hit: !isOwn && protein.hits.find((hit) => isIn(hit.id, hit.name)) };
}

// Returns a test for proteins. It gives null, or why one matches: the `finding` that decides, or a `hit`.
function matcher({ conditions, words, isLiteral, whole }) {
  const readings = words.length && !isLiteral ? readingsOf(words) : [];
  return (protein) => {
    // An id may look like anything.
    if (protein.id.toLowerCase() === whole) return { isExact: true };
    const deciding = [];
    for (const condition of conditions) {
      const finding = surest(protein.findings.filter(condition.isMetBy));
      const isStated = (!finding || finding.isWithheld) && condition.isStatedBy(protein);
      if (!finding && !isStated) return null;
      if (!isStated) deciding.push(finding);
    }
    const byWords = words.length ? wordMatch(protein, words, readings) : {};
    if (!byWords) return null;
    if (byWords.finding) deciding.push(byWords.finding);
    // Of several conditions, the least sure one decides.
    return { finding: deciding.sort((a, b) => strength(a) - strength(b))[0], hit: byWords.hit };
  };
}
