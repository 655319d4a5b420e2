// The audit's list: each related test example with its closest relative.
const pairs = pageData("closest");
const PAIR_HEADINGS = [...document.querySelectorAll("#closest thead th")].map((heading) => heading.textContent);

function pairRow(pair) {
  const bestHit = pair.best_hit_id && pair.best_hit_id !== pair.closest_id && `best hit: ${pair.best_hit_id}`;
  const byStructure = pair.closest_structure_id && `by structure: ${pair.closest_structure_id}`;
  const asides = [bestHit, byStructure].filter(Boolean).map((text) => element("small", "", text));
  const figure = (value, format) => [value === undefined ? "-" : format(value, 1)];
  return tableRow(PAIR_HEADINGS, [
    [pair.id],
    [pair.closest_id, ...asides],
    figure(pair.closest_identity, percent),
    figure(pair.coverage, percent),
    figure(pair.evalue, evalue),
  ]);
}

function selectPairs({ search }) {
  const words = wordsOf(search);
  const rows = pairs.filter((pair) => {
    const names = [pair.id, pair.subtask, pair.closest_id, pair.best_hit_id, pair.closest_structure_id];
    const text = names.join("\n").toLowerCase();
    return words.every((word) => text.includes(word.text));
  });
  return { rows, entry: pairRow };
}

new PagedList("closest", { noun: "related example", total: pairs.length, pageSize: 50, select: selectPairs });
