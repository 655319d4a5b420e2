// What an opened protein shows: its hits and its findings.
const KINDS = { go: "GO term", interpro: "InterPro entry", ec: "EC number", description: "description" };
const ADDRESSES = [
  [/^(GO:\d{7})$/, "https://amigo.geneontology.org/amigo/term/"],
  [/^(IPR\d{6})$/, "https://www.ebi.ac.uk/interpro/entry/InterPro/"],
  [/^EC ([1-7](?:\.(?:n?\d+|-)){3})$/, "https://enzyme.expasy.org/EC/"],
  [/^(?:sp\||tr\||UniProtKB:)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?(?:\|\w*)?$/, "https://www.uniprot.org/uniprotkb/"],
  [/^([ANWXY]P_\d{6,9}(?:\.\d+)?)$/, "https://www.ncbi.nlm.nih.gov/protein/"],
];

// An id of a known database becomes a link, and any other stays text.
function linked(id) {
  const [pattern, address] = ADDRESSES.find(([each]) => each.test(id)) ?? [];
  if (!pattern) return id;
  return Object.assign(element("a", "", id), { href: address + pattern.exec(id)[1], target: "_blank", rel: "noreferrer" });
}

function table(className, headings, rows) {
  if (!rows.length) return null;
  const head = element("thead", "", element("tr", "", ...headings.map((text) => element("th", "", text))));
  const body = element("tbody", "", ...rows.map((cells) => tableRow(headings, cells)));
  return element("div", "field", element("table", `stacked ${className}`, head, body));
}

function hitCells(hit, length) {
  const span = element("div", "span");
  span.style.left = `${(100 * (hit.start - 1)) / length}%`;
  span.style.width = `${(100 * (hit.stop - hit.start + 1)) / length}%`;
  return [
    [linked(hit.id), element("small", "", hit.name)],
    [percent(hit.identity, 1)],
    [evalue(hit.evalue), element("small", "", `${hit.bits} bits`)],
    [`${percent((hit.hitStop - hit.hitStart + 1) / hit.length)} of ${counted(hit.length, "residue")}`,
      element("small", "", `${hit.hitStart} to ${hit.hitStop}`)],
    [`${percent((hit.stop - hit.start + 1) / length)} of ${counted(length, "residue")}`,
      element("div", "track", span), element("small", "", `${hit.start} to ${hit.stop}`)],
  ];
}

function idOf(finding) {
  return finding.kind === "ec" ? `EC ${finding.label}` : finding.label;
}

function findingCells(finding, protein) {
  const kind = terms[finding.term]?.aspect ?? KINDS[finding.kind];
  const id = finding.label && linked(idOf(finding));
  const title = finding.name ? [finding.name, element("small", "", id, id && ", ", kind)] : [id, element("small", "", kind)];
  const support = [counted(finding.supporters, "hit"), element("small", "", finding.evidence)];
  if (!finding.isWithheld) return [title, [finding.confidence.toFixed(2)], support];
  const isOverruled = protein.ec.some((stated) => protein.description.includes(stated));
  const why = isOverruled ? "Your file gives another number." : "None of the closest hits is such an enzyme from end to end.";
  return [
    [element("span", "tag", "withheld"), " ", title[0], element("small", "", why)],
    [finding.confidence.toFixed(2), element("small", "", "if it is an enzyme")],
    support,
  ];
}

function evidenceOf(protein) {
  const removed = protein.removed ? ` GO terms removed as impossible in the taxon: ${protein.removed}.` : "";
  const link = linked(protein.id);
  return [
    element("p", "field", protein.note + removed, ...(link === protein.id ? [] : [" Its own entry: ", link])),
    table("hits", ["Hit", "Identity", "E-value", "Aligned of the hit", "Aligned of yours"], protein.hits.map((hit) => hitCells(hit, protein.length))),
    table("findings", ["Finding", "Confidence", "Supported by"], protein.findings.map((finding) => findingCells(finding, protein))),
  ];
}
