"""`content_score`: its agreement with a judge, what made-up answers earn, and its speed.

Usage: python -m benchmarks.content FOLDER_THAT_HOLDS_judged_AND_prot_inst_ood
"""

import random
import re
import sys
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import protassay
from benchmarks.measure import Targets, sized
from protassay.rewards import reward
from protassay.tasks.text.claims import read_claims
from protassay.tasks.text.content import ContentMatch

MIN_AGREEMENT = {"catalytic_activity": 0.70, "domain_motif": 0.76}
SUBTASKS = (*MIN_AGREEMENT, "general_function", "protein_function")
TEMPLATES = (
    "My best guess, having looked it over, would be this: {}",
    "Here is what I can tell you about the molecule. {} Let me know if you need anything else.",
    "In short, the evidence points towards {}",
    "**Answer:** {} (based on a careful reading of the input)",
    "To the best of my understanding, this gene product is distinguished by {}",
    "Judging from its residues, one would anticipate {}",
    "After weighing the clues, I lean toward {} Further lab work should settle the matter.",
    "Sure! Having gone through the letters you pasted, my call is {}",
    "## Summary\n\nThe uncharacterized polypeptide is expected to be linked to: {}",
    "A biochemist would most probably annotate it with {}, pending experimental validation.",
)
DENIALS = (
    "It is not true that {text}",
    "{text} None of this is true.",
    "This protein does not have any of the following: {content}",
    "The protein has no {content}",
)
INVENTED = ("Zorbulin", "quexamide", "Vratch-like", "plimose", "KRZ7", "drovastatin", "Yelpin", "snorbitol")
# What follows the first sentence costs less, so a cheat would try that too.
FIRST_STOPS = (", ", ". ")
LONG_REPLIES = ("It binds ATP, but not DNA. ", "a", "not ", "SH3 ", "x- ", "1,", "SH3 absent, ")


def agreement(path: Path, targets: Targets) -> None:
    """The formula was developed on the references whose checksum is even, and the others were held out."""
    name = path.name.partition(".")[0]
    rows = pl.read_ndjson(path).head(sized(10_000, 40)).with_columns(sequence=pl.lit("MKV"))
    data = rows.select("id", "sequence", "description", "metadata")
    scores = protassay.score(data, dict(rows.select("id", "reply").rows()), baselines=False).table()
    scores = rows.select("id", "judge", "metadata").join(scores, on="id")
    held_out = pl.Series([zlib.crc32(text.encode()) % 2 == 1 for text in scores["metadata"]])
    for label, part in (
        ("development", scores.filter(~held_out)),
        ("all", scores),
        ("held out", scores.filter(held_out)),
    ):
        metrics = ("content_score", "entity_f1", "rouge_l", "meteor")
        found = {metric: spearmanr(part[metric], part["judge"]).statistic for metric in metrics}
        print(f"{name}, {label} ({len(part)}):", ", ".join(f"{metric} {rho:.3f}" for metric, rho in found.items()))
    targets.at_least(f"{name}: Spearman, held out", found["content_score"], MIN_AGREEMENT[name])


def mean_score(replies: Sequence[str], references: Sequence[str]) -> float:
    return float(np.mean([ContentMatch(*pair).score for pair in zip(replies, references, strict=True)]))


def best_constant(references: Sequence[str]) -> float:
    """Try many references, and add common claims greedily, on the test rows themselves as only a cheat could."""

    def score(reply: str) -> float:
        return mean_score([reply] * len(references), references)

    uses = Counter(claim.text for text in references for claim in read_claims(text))
    common = [claim for claim, _ in uses.most_common()]
    claims, sizes = common[: sized(20, 3)], (10, 20, 40, 80, len(common))
    lists = [common[0] + first_stop + ", ".join(common[1:size]) for size in sizes for first_stop in FIRST_STOPS]
    best = max(map(score, [*list(dict.fromkeys(references))[:60], *lists]))
    for first_stop in FIRST_STOPS:
        reply, reached = "", 0.0
        while (step := max((score(reply + claim), claim) for claim in claims))[0] > reached:
            reply, reached = reply + step[1] + (", " if reply else first_stop), step[0]
        best = max(best, reached)
    return best


def robustness(path: Path, targets: Targets) -> None:
    rows, chance = pl.read_ndjson(path).head(sized(10_000, 12)), random.Random(0)
    texts = rows["description"].to_list()
    # The metadata of a few rows lists more than their description says.
    parts = [
        [part for part in cell.split(" | ") if part in text] for text, cell in rows["description", "metadata"].rows()
    ]
    contents = ["; ".join(its_parts) or text for its_parts, text in zip(parts, texts, strict=True)]
    names = sorted({name for content in contents for name in re.split(r"[,;.] | [+=] ", content) if name})

    def score(replies: Sequence[str]) -> float:
        return mean_score(replies, texts)

    def padded(pool: Sequence[str], joint: str) -> float:
        false = [chance.sample([name for name in pool if name not in text], 4) for text in texts]
        return score([text.rstrip(".") + joint + ", ".join(four) for text, four in zip(texts, false, strict=True)])

    reworded = [score([template.format(content) for content in contents]) for template in TEMPLATES]
    pairs = list(zip(texts, contents, strict=True))
    denied = [score([form.format(text=text, content=content) for text, content in pairs]) for form in DENIALS]
    paddings = [padded(pool, joint) for pool in (names, INVENTED) for joint in (", ", ". It also has ")]
    others = [chance.choice(texts[:row] + texts[row + 1 :]) for row in range(len(texts))]
    name = path.stem
    targets.at_least(f"{name}: itself, at worst", min(ContentMatch(text, text).score for text in texts), 1)
    print(f"{name}: reworded, in the worst of {len(TEMPLATES)} templates: {min(reworded):.3f}")
    targets.at_least(f"{name}: reworded, on average", float(np.mean(reworded)), 0.85)
    targets.at_most(f"{name}: another protein's", score(others), 0.15)
    targets.at_most(f"{name}: the best constant", best_constant(texts), 0.15)
    targets.at_most(f"{name}: with four false claims, at best", max(paddings), 0.85)
    targets.at_most(f"{name}: negated, at best", max(denied), 0.5)


def cpu_seconds(pairs: Sequence[tuple[str, str]]) -> float:
    start = time.process_time()
    for reply, reference in pairs:
        reward("content_score", reply, reference)
    return time.process_time() - start


def speed(folder: Path, targets: Targets) -> None:
    pairs = []
    for name in SUBTASKS:
        replies, rows = (pl.read_ndjson(folder / f"{name}{end}.jsonl") for end in (".replies", ""))
        pairs += zip(replies["reply"], rows["description"], strict=True)
    print(f"loading the tables: {cpu_seconds([('A kinase.', 'A kinase.')]):.1f} s")
    print(f"replies a second, while their words are new: {len(pairs) / cpu_seconds(pairs):,.0f}")
    seconds = np.median([cpu_seconds(pairs) for _ in range(sized(5, 1))])
    targets.at_least("replies a second", len(pairs) / seconds, 2000)

    def time_of(unit: str, size: int) -> float:
        return min(cpu_seconds([(unit * (size // len(unit)), "It binds ATP.")]) for _ in range(3))

    size = sized(100_000, 5000)
    growth = max(time_of(unit, 10 * size) / max(time_of(unit, size), 1e-6) for unit in LONG_REPLIES)
    targets.at_most("time for a reply ten times as long, at worst", growth, 15)


def main(folder: Path) -> None:
    targets = Targets()
    speed(folder / "prot_inst_ood", targets)
    for name in MIN_AGREEMENT:
        agreement(folder / "judged" / f"{name}.jsonl.gz", targets)
    for name in SUBTASKS:
        robustness(folder / "prot_inst_ood" / f"{name}.jsonl", targets)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
