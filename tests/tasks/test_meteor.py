from types import SimpleNamespace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import single_meteor_score

import protassay
from protassay.formats.obo import load_ontology
from protassay.metrics.stemming import porter_stem
from protassay.tasks.text.meteor import meteor
from protassay.tasks.text.phrasing import metadata_words, words
from protassay.tasks.text.task import final_text

NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])
TOKENS = st.lists(st.sampled_from(["binds", "Binding", "bind", "ATP", "atp", "of", "dying", "die"]), max_size=9)
ENDINGS = "s ies sses ed ied eed ing y e ll alli logi ation tional bli fulli ion ement ical ness at iz t w z b o"


def by_nltk(predicted, expected):
    return single_meteor_score(expected, predicted, wordnet=NO_SYNONYMS)


@given(TOKENS, TOKENS)
def test_repeated_and_inflected_words_are_aligned_as_in_nltk(predicted, expected):
    assert meteor(predicted, expected) == pytest.approx(by_nltk(predicted, expected), abs=1e-9)


def test_the_words_of_go_have_nltk_s_stems():
    known, stemmer = sorted(set(words(" ".join(load_ontology(None).names)))), PorterStemmer()
    assert list(map(porter_stem, known)) == list(map(stemmer.stem, known))


@given(st.lists(st.sampled_from(ENDINGS.split()), max_size=5).map("".join))
def test_made_up_words_have_nltk_s_stems(word):
    assert porter_stem(word) == PorterStemmer().stem(word)


@pytest.mark.parametrize("subtask", ["catalytic_activity", "domain_motif", "general_function", "protein_function"])
def test_each_real_reply_scores_as_in_nltk(shared, subtask):
    data, replies = (shared / "outside" / "prot_inst_ood" / f"{subtask}{end}.jsonl" for end in ("", ".replies"))
    table = protassay.score(data, replies, baselines=False).table().join(pl.read_ndjson(data), on="id")
    assert len(table) == 256
    for row in table.to_dicts():
        texts = final_text(row["reply"]), row["description"]
        reduced = (metadata_words(text, row["metadata"]) for text in texts)
        theirs = by_nltk(*map(words, texts)), by_nltk(*map(words, reduced))
        assert (row["meteor"], row["meta_meteor"]) == pytest.approx(theirs, abs=1e-9)
