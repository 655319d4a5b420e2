"""The metrics of the text task, with what each one means. The first ranks."""

from protassay.metrics.judged import JUDGE_METRIC
from protassay.metrics.metric import mean_metric
from protassay.tasks.text.phrasing import bleu_metric

ENTITY_SCORES = {
    "entity_f1": "F1 of the known names in the reply against those in the reference.",
    "entity_precision": "The share of the reply's known names that the reference has too.",
    "entity_recall": "The share of the reference's known names that the reply has too.",
}
ROUGES = {
    "rouge_l": "The longest series of words that both texts have in the same order, phrasing included.",
    "rouge1": "F1 of the words of both texts, phrasing included.",
    "rouge2": "F1 of the word pairs of both texts, phrasing included.",
}
_BLEUS = {
    "entity_bleu": "sorted known names",
    "meta_bleu": "words, counting only those in the metadata",
    "bleu": "words, phrasing included",
}
_OTHERS = {
    "meteor": "Shared words and stems, mostly as recall, less a penalty for their order.",
    "meta_meteor": "METEOR, counting only the words in the metadata.",
    "exact_match": "The share of replies that are the reference, letter for letter.",
}

TEXT_METRICS = (
    mean_metric(
        "content_score",
        "How much of what the reference claims the reply says, with rare words weighing most, less what it adds.",
    ),
    JUDGE_METRIC,
    *(mean_metric(*named) for named in ENTITY_SCORES.items()),
    *(
        bleu_metric(family, order, f"BLEU over runs of up to {order} {units}.")
        for family, units in _BLEUS.items()
        for order in (2, 4)
    ),
    *(mean_metric(*named) for named in (ROUGES | _OTHERS).items()),
)
