"""`--help` with a command's options under headings, the commonest first."""

from typing import Any

from typer.core import TyperCommand

# By command: what nearly every use of it needs.
_MAIN = {
    "eval": "--out --model --base-url --prompt --limit --dry-run",
    "score": "--out --name --reply-column --metric",
    "audit": "--train --out --max-identity --fail-above",
    "split": "--out --test-size --validation-size --max-identity --method --by --folds --stratify --group --seed",
    "annotate": "--kb --out --format --taxon --min-confidence --constraints",
    "serve": "--port --host --token --reward --max-episodes",
    "export": "--to --out --reward --max-baseline",
}
# The other options, in the order in which they are shown.
_TOPICS = {
    "Which rows and columns": "--train --split --limit --task --column --ignore-column --label-columns --sequences "
    "--structures --allow-dna",
    "The prompt": "--template --system --context --tools --max-tool-calls --top-k --alpha --confidence --rotate",
    "Asking a model": "--model --base-url --max-tokens --temperature --top-p --samples --request --concurrency "
    "--timeout --retries --batch-size --fresh",
    "Protein language models": "--probe --layer --zero-shot",
    "Baselines and leakage": "--no-baselines --max-identity --kb --embedding --hits --homologs --corpus",
    "Scores and verdicts": "--metric --group --name --seed --protocol",
    "For one task": "--aspect --ontology --ia --enzymes --entities --tokenizer",
    "A model as the judge": "--judge --judge-base-url --judge-max-tokens",
    "Speed": "--threads --engine --scheduler",
}
_OTHERS = "Other options"


class GroupedCommand(TyperCommand):
    # Typer has click's types under other names in other releases.
    def format_options(self, ctx: Any, formatter: Any) -> None:
        if self.name not in _MAIN:
            super().format_options(ctx, formatter)
            return
        records = {each.opts[0]: record for each in self.get_params(ctx) if (record := each.get_help_record(ctx))}
        arguments = " ".join(name for name in records if not name.startswith("-"))
        for heading, names in {"Arguments": arguments, "Main options": _MAIN[self.name], **_TOPICS}.items():
            _write(formatter, heading, [records.pop(name) for name in names.split() if name in records])
        _write(formatter, _OTHERS, list(records.values()))


def _write(formatter: Any, heading: str, records: list[tuple[str, str]]) -> None:
    if records:
        with formatter.section(heading):
            formatter.write_dl(records)
