"""The GO prompt, and the context that it shows."""

from collections.abc import Collection, Mapping, Sequence

from protassay.core.errors import InputError, listing
from protassay.core.ontology import ASPECTS
from protassay.formats.rows import column_name
from protassay.tasks.go.known import CITATIONS_COLUMN, KNOWN_COLUMN

ANSWER_COLUMNS = ("go_ids", *(f"go_{aspect}" for aspect in ASPECTS))
HEADINGS = {
    "id": "Protein ID",
    "protein_names": "Name",
    "organism": "Organism",
    "sequence": "Sequence",
    "protein_function": "Known function",
    "subcellular_location": "Subcellular location",
    "interpro_formatted": "InterPro entries",
    "ppi_formatted": "Interaction partners",
    "go_pred": "GO-GPT speculations (may be wrong)",
    KNOWN_COLUMN: "GO terms that are already known, and neither earn nor cost",
}
INSTRUCTIONS = {
    1: "Reason about what the protein does, then list your terms by id, each written as GO:XXXXXXX "
    "with seven digits. Every id anywhere in your reply counts as a prediction.",
    2: 'Reason about what the protein does. Then write "Final answer:" and list your terms, one on each line, as '
    "GO:XXXXXXX with seven digits. After an id you may give your confidence in it, from 0 to 1; an id without one "
    "counts as 1.\nThe main scores read only the final answer. There a term also stands for its ancestors, specific "
    "terms earn the most, and wrong terms cost. One further score counts every id in the whole reply, so do not write "
    "ids that you reject.",
    3: 'Reason about what the protein does. Then write "Final answer:" and list your terms, one on each line, as '
    "GO:XXXXXXX with seven digits. After an id you may give your confidence in it, from 0 to 1; an id without one "
    "counts as 1. A term under 0.5 counts only where terms are ranked by confidence.\nThe main scores read only the "
    "final answer. There a term also stands for its ancestors, specific terms earn the most, and wrong terms cost. "
    "One further score counts every id in the whole reply, so do not write ids that you reject.",
}
"""By edition. A run goes on with the one that it was begun with."""


def choose_context(named: Sequence[str] | None, columns: Collection[str]) -> list[str]:
    """Return the columns that prompts show, in a fixed order."""
    standard = [column for column in HEADINGS if column in columns]
    if named is None:
        # A search sees no more, and a name or an accession lets a model recall the answer.
        return ["sequence"]
    wanted = {"id" if name == "protein_id" else name for name in map(column_name, named)} - {""}
    if "all" in wanted:
        wanted = wanted - {"all"} | set(standard)
    if "standard" in wanted and "standard" not in columns:
        # The curated function text all but states the answer.
        wanted = wanted - {"standard"} | set(standard) - {"protein_function"}
    if answers := wanted & {*ANSWER_COLUMNS, CITATIONS_COLUMN}:
        raise InputError(f"--context names {listing(sorted(answers))}, which holds the answer")
    if not wanted or not wanted.issubset(columns):
        unknown = listing(sorted(wanted.difference(columns))) or "nothing"
        raise InputError(f"--context names {unknown}; the data offers all, standard, {listing(standard, 9)}")
    return [column for column in standard if column in wanted] + sorted(wanted.difference(standard))


def write_prompt(fields: Mapping[str, str], aspect: str | None, edition: int) -> str:
    asked = (
        f"in the {ASPECTS[aspect]} aspect only"
        if aspect
        else "in all three aspects: molecular function, biological process and cellular component"
    )
    shown = "\n".join(
        HEADINGS.get(column, column) + (":\n" if "\n" in text or text.startswith("- ") else ": ") + text
        for column, text in fields.items()
        if text
    )
    return f"Predict this protein's Gene Ontology (GO) terms {asked}.\n\n{shown}\n\n{INSTRUCTIONS[edition]}"
