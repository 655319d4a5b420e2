"""ROUGE-L against rouge-score, on real replies.

Usage: python -m benchmarks.rouge FOLDER_OF_TASK.jsonl_AND_TASK.replies.jsonl
"""

import json
import sys
import timeit
from pathlib import Path

from rouge_score.rouge_scorer import RougeScorer

from benchmarks.measure import Targets
from protassay.tasks.text.phrasing import rouge_l, rouge_words


def column(path: Path, name: str) -> list[str]:
    return [json.loads(line)[name] for line in path.read_text().splitlines()]


def main(folder: Path) -> None:
    pairs = []
    for path in sorted(folder.glob("*.replies.jsonl")):
        references = column(path.with_name(path.name.replace(".replies", "")), "description")
        pairs += zip(column(path, "reply"), references, strict=True)
    scorer = RougeScorer(["rougeL"])
    theirs = min(timeit.repeat(lambda: [scorer.score(*pair) for pair in pairs], number=1, repeat=5))
    ours = min(timeit.repeat(lambda: [rouge_l(*map(rouge_words, pair)) for pair in pairs], number=1, repeat=5))
    print(f"{len(pairs):,} replies: rouge-score {theirs:.3f} s, protassay {ours:.3f} s")
    targets = Targets()
    targets.at_least("speed / rouge-score's", theirs / ours, 10)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
