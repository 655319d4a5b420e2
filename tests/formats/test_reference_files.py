import gzip
import threading
from dataclasses import astuple
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from protassay import InputError
from protassay.formats.interpro import read_parents
from protassay.formats.obo import load_ontology

OBO = r"""data-version: releases/2030-01-01

[Term]
id: GO:0000001 ! a comment
name: first activity
namespace: molecular_function
alt_id: GO:0000002
synonym: "the \"one\"" EXACT []
synonym: "something like it" RELATED []
is_obsolete: false

[Typedef]
id: part_of
"""


def test_obo_terms_are_read_with_alternative_ids_and_exact_synonyms(tmp_path):
    (tmp_path / "go.obo").write_bytes(OBO.replace("\n", "\r\n").encode("utf-8-sig"))
    ontology = load_ontology(tmp_path / "go.obo")
    assert (ontology.release, ontology.ids, ontology.synonyms) == ("2030-01-01", ["GO:0000001"], [['the "one"']])
    assert (ontology.resolve("GO:0000002"), ontology.aspect("GO:0000002")) == ([0], "mf")


def test_a_file_with_no_term_is_refused(tmp_path):
    (tmp_path / "go.obo").write_text("<html></html>")
    with pytest.raises(InputError, match="expected an ontology in OBO format"):
        load_ontology(tmp_path / "go.obo")


def test_a_url_is_downloaded_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    (tmp_path / "go.obo.gz").write_bytes(gzip.compress(OBO.encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/go.obo.gz"
        first = load_ontology(url)
        with pytest.raises(InputError, match=r"cannot be downloaded.*404"):
            load_ontology(url + "x")
        server.shutdown()
    assert astuple(load_ontology(url)) == astuple(first)
    assert first.release == "2030-01-01"


def test_the_bundled_release_equals_the_published_one(shared):
    assert astuple(load_ontology(None)) == astuple(load_ontology(shared / "open" / "go-basic_2021-12-15.obo.gz"))


def test_an_interpro_entry_listed_again_as_a_root_keeps_its_parent(tmp_path):
    (tmp_path / "tree").write_text("IPR1::a::\n--IPR2::b::\n----IPR3::c::\n--IPR4::d::\nIPR2::b::\n--IPR3::c::\n")
    assert read_parents(tmp_path / "tree") == {"IPR2": "IPR1", "IPR3": "IPR2", "IPR4": "IPR1"}


def test_an_interpro_line_with_no_parent_is_named(tmp_path):
    (tmp_path / "tree").write_text("IPR1::a::\n----IPR3::c::\n")
    with pytest.raises(InputError, match="line 2"):
        read_parents(tmp_path / "tree")
