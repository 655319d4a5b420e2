import pytest
from ahocorasick_rs import AhoCorasick, MatchKind
from hypothesis import given
from hypothesis import strategies as st

from protassay.formats.obo import load_ontology
from protassay.metrics.vocabulary import Vocabulary, build_vocabulary, entity_key, metadata_entities

REACTION = "1,2-diacyl-sn-glycerol + H(+) =   NADP(+)"
LISTED = "ATP binding, oxidoreductase activity, acting on CH-OH group of donors"
METADATA = [REACTION, LISTED, "UDP-   glucose + 2 H2O = A", "SH3, Protein, Domain", "Binds heme, then lets go."]


@pytest.fixture(scope="module")
def vocabulary():
    references = [(f"Its catalytic activity in the nucleus: {metadata}", metadata) for metadata in METADATA]
    return build_vocabulary([*references, ("nucleus", "nucleus")], load_ontology(None))


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        (REACTION, {"1,2-diacyl-sn-glycerol", "H(+)", "NADP(+)"}),
        (LISTED, {"ATP binding", "oxidoreductase activity, acting on CH-OH group of donors"}),
        ("udp glucose and 3 H2O", {"UDP-glucose", "H2O"}),
        ("SH3-like, but not SH31 or ASH3", {"SH3"}),
        ("a protein domain", set()),
        ("Binds heme, then lets go.", set()),
        ("mitochondria", {"mitochondrion"}),
        ("catalytic activity in the nucleus", {"nucleus"}),
    ],
    ids=["reaction", "commas", "spelling", "boundaries", "generic", "sentence", "synonym", "template"],
)
def test_entities(vocabulary, text, entities):
    assert vocabulary.extract(text) == entities


@pytest.mark.parametrize(
    ("metadata", "entities"),
    [
        ("SH2; SH3, PDZ;EAL;", ["SH2", "SH3", "PDZ", "EAL"]),
        ("ATP = cAMP.; 2 GTP = cGMP.", ["ATP", "cAMP", "GTP", "cGMP"]),
        ("Cer(18:1;O2); SH3", ["Cer(18:1;O2)", "SH3"]),
        ("Binds heme; lets go.", []),
    ],
)
def test_semicolons_split_metadata_but_not_names_or_sentences(metadata, entities):
    assert list(metadata_entities(metadata, set())) == entities


WORDS = st.lists(st.sampled_from(["a", "ab", "b", "(", "!", "\x01"]), min_size=1, max_size=4).map(" ".join)


@given(st.lists(WORDS, min_size=1, max_size=8), st.lists(WORDS, max_size=4).map(" ".join))
def test_the_leftmost_longest_names_are_found_as_by_an_automaton(names, text):
    keys = list(map(entity_key, names))
    found = AhoCorasick(keys, MatchKind.LeftmostLongest).find_matches_as_strings(entity_key(text))
    assert Vocabulary(dict(zip(keys, keys, strict=True))).extract(text) == set(found)


def test_without_metadata_no_name_is_taken_for_phrasing():
    vocabulary = build_vocabulary([(f"cytoplasm {number}", "") for number in range(9)], load_ontology(None))
    assert vocabulary.extract("cytoplasm") == {"cytoplasm"}
