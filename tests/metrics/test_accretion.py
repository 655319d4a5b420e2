import math
import random

import polars as pl
import pytest

from protassay.formats.obo import load_ontology
from protassay.tasks.go.weights import information_accretion, weigh_terms
from tests.support.ontologies import PROCESS, B, P, Q, R, random_obo, write_obo


def accretion(ontology, proteins, smoothed):
    numbered = [[ontology.numbers[term] for term in terms] for terms in proteins]
    return dict(zip(ontology.ids, information_accretion(ontology, numbered, smoothed=smoothed), strict=True))


def test_a_term_that_half_its_parent_s_proteins_have_is_one_bit(tmp_path):
    bits = accretion(load_ontology(write_obo(tmp_path)), [[B], [P]], smoothed=False)
    assert [bits[term] for term in (R, B, P, Q)] == [0, 0, 1, 0]


def test_smoothing_makes_every_term_but_a_root_count(tmp_path):
    bits = accretion(load_ontology(write_obo(tmp_path)), [[B], [P]], smoothed=True)
    assert [bits[term] for term in (R, B, P, Q, PROCESS)] == pytest.approx([0, math.log2(4 / 3), 1, 2, 1])


def test_it_equals_counting_by_the_definition(tmp_path):
    chance = random.Random(0)
    ontology = load_ontology(write_obo(tmp_path, random_obo(chance)[0]))
    proteins = [chance.sample(range(len(ontology.ids)), 3) for _ in range(9000)]
    closed = [ontology.closure(terms) for terms in proteins]
    expected = [
        math.log2(sum(terms.issuperset(parents) for terms in closed) / sum(term in terms for terms in closed))
        if parents
        else 0
        for term, parents in enumerate(ontology.parents)
    ]
    assert information_accretion(ontology, proteins, smoothed=False) == pytest.approx(expected)


def test_the_bundled_weights_are_those_of_the_open_training_rows(shared):
    training = pl.read_parquet(shared / "open" / "go.parquet").filter(split="train")["go_ids"].to_list()
    ontology = load_ontology(None)
    assert weigh_terms(ontology).weights == pytest.approx(weigh_terms(ontology, training=training).weights, rel=1e-5)
