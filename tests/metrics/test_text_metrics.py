import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import corpus_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU

from protassay.metrics.metric import Totals, as_columns
from protassay.tasks.text.phrasing import bleu_counts, bleu_metric, rouge
from tests.support.oracles import sacrebleu_on_fillable_orders

TEXTS = st.lists(st.sampled_from(["ATP", "atp", "a", "H(+)", "5'-P", "\u03b2", "\u0130", "_", "\n"]), max_size=90)
TOKENS = st.lists(st.sampled_from("abc"), min_size=4, max_size=12)
SHORT_PAIRS = st.lists(st.tuples(*[st.lists(st.sampled_from("abc"), max_size=7)] * 2), min_size=1, max_size=5)


@given(TEXTS.map(" ".join), TEXTS.map(" ".join))
def test_rouge_equals_rouge_score(prediction, reference):
    theirs = RougeScorer(["rougeL", "rouge1", "rouge2"]).score(reference, prediction)
    assert list(rouge(prediction, reference).values()) == pytest.approx([s.fmeasure for s in theirs.values()], abs=1e-9)


def bleu(pairs, order, family="entity_bleu"):
    totals = Totals.whole(as_columns([bleu_counts(family, *pair) for pair in pairs]))
    return bleu_metric(family, order).compute(totals)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(SHORT_PAIRS, st.sampled_from([2, 4]))
def test_bleu_equals_nltk_however_short_the_lists(pairs, order):
    theirs = corpus_bleu([[pair[1]] for pair in pairs], [pair[0] for pair in pairs], [1 / order] * order)
    assert bleu(pairs, order, "bleu") == pytest.approx(theirs, abs=1e-9)


@given(SHORT_PAIRS, st.sampled_from([2, 4]))
def test_entity_bleu_follows_from_sacrebleu_s_counts(pairs, order):
    assert bleu(pairs, order) == pytest.approx(sacrebleu_on_fillable_orders(pairs, order), abs=1e-9)


@given(st.lists(st.tuples(TOKENS, TOKENS), min_size=1, max_size=5), st.sampled_from([2, 4]))
def test_bleu_equals_sacrebleu(pairs, order):
    predictions, references = ([" ".join(tokens) for tokens in side] for side in zip(*pairs, strict=True))
    theirs = BLEU(tokenize="none", smooth_method="none", max_ngram_order=order).corpus_score(predictions, [references])
    assert bleu(pairs, order) == pytest.approx(theirs.score / 100, abs=1e-9)


@pytest.mark.parametrize(("pair", "score"), [(("a", "a"), 1), (("ab", "ab"), 1), (("", "a"), 0), (("a", ""), 0)])
def test_bleu_leaves_out_orders_that_no_reference_fills(pair, score):
    assert bleu([pair], 4) == score
