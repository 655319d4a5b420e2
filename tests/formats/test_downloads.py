import gzip
import hashlib
import io
import json
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from protassay import InputError, data_fetch
from protassay.core.progress import progress_display
from protassay.formats.downloads import recorded
from protassay.formats.obo import load_ontology
from tests.support.commands import run
from tests.support.mirror import mirror
from tests.support.ontologies import TOY

OLD_GO = "release.geneontology.org/2023-01-01/ontology/go-basic.obo"
CURRENT_GO = "current.geneontology.org/ontology/go-basic.obo"
CONTENT = ("data-version: releases/2023-01-01\n" + TOY + "\n" * 5000).encode()
SAVED = "go-basic_2023-01-01.obo"


@pytest.fixture(autouse=True)
def site(monkeypatch):
    with mirror(monkeypatch) as server:
        server.files |= {OLD_GO: CONTENT, CURRENT_GO: CONTENT}
        yield server


def test_a_release_comes_once_with_its_digest(site, out):
    for _ in range(2):
        [file] = json.loads(run("data", "fetch", "go@2023-01-01", "--out", out, "--json").stdout)["files"]
    assert (Path(file["path"]), (out / SAVED).read_bytes()) == (out / SAVED, CONTENT)
    assert file["sha256"] == recorded(out / SAVED).sha256 == hashlib.sha256(CONTENT).hexdigest()
    assert site.requests == [(OLD_GO, None)]


def test_a_broken_connection_is_taken_up_where_it_stopped_and_progress_adds_up(site, out):
    site.cuts, stages = [1000, 2000], []

    def begin(name, total):
        stages.append([total])
        return stages[-1].append

    token = progress_display.set(begin)
    data_fetch("go@2023-01-01", out=out)
    progress_display.reset(token)
    assert [part for _, part in site.requests] == [None, "bytes=1000-", "bytes=3000-"]
    assert (out / SAVED).read_bytes() == CONTENT
    assert stages[-1][0] == sum(stages[-1][1:]) == len(CONTENT) // 1000


@pytest.mark.parametrize("ranges", [True, False, "careless"])
@pytest.mark.parametrize("later", [CONTENT, CONTENT.replace(b"2023", b"2024"), b"short"])
def test_a_later_run_finishes_the_file_and_never_joins_two_versions(site, out, ranges, later):
    site.cuts, site.ranges = [1000, 0, 0], ranges
    with pytest.raises(InputError, match="cannot be downloaded"):
        data_fetch("go", out=out)
    assert not (out / "go-basic.obo").exists()
    site.files[CURRENT_GO], site.cuts = later, []
    data_fetch("go", out=out)
    assert (out / "go-basic.obo").read_bytes() == later
    if ranges and later == CONTENT:
        assert site.requests[-1][1] == "bytes=1000-"


def test_the_current_release_is_replaced_only_when_it_changes_and_never_once_edited(site, out):
    first = data_fetch("go", out=out)
    site.cuts = [0]
    assert data_fetch("go", out=out) == first
    (out / "go-basic.obo").write_bytes(b"edited")
    with pytest.raises(InputError, match="has changed since"):
        data_fetch("go", out=out)
    (out / "go-basic.obo").unlink()
    assert data_fetch("go", out=out).files[0]["sha256"] == first.files[0]["sha256"]
    site.files[CURRENT_GO] = b"newer"
    data_fetch("go", out=out)
    assert (out / "go-basic.obo").read_bytes() == b"newer"


def test_an_old_swissprot_is_taken_out_of_its_archive(site, out):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("uniprot_sprot.xml.gz", "uniprot_sprot.dat.gz"):
            member = tarfile.TarInfo(name)
            member.size = len(name)
            archive.addfile(member, io.BytesIO(name.encode()))
    folder = "ftp.uniprot.org/pub/databases/uniprot/previous_releases/release-2019_11/knowledgebase"
    site.files[f"{folder}/uniprot_sprot-only2019_11.tar.gz"] = packed.getvalue()
    assert data_fetch("swissprot@2019_11", out=out) == data_fetch("Swiss-Prot@2019_11", out=out)
    assert {path.name: path.read_text() for path in out.glob("*.gz")} == {
        "uniprot_sprot_2019_11.dat.gz": "uniprot_sprot.dat.gz"
    }


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("goa-chicken@128", "ftp.ebi.ac.uk/pub/databases/GO/goa/old/CHICKEN/goa_chicken.gaf.128.gz"),
        ("sgd@2022-09-19", "release.geneontology.org/2022-09-19/annotations/sgd.gaf.gz"),
        ("interpro@94.0", "ftp.ebi.ac.uk/pub/databases/interpro/releases/94.0/entry.list"),
        ("enzyme", "ftp.expasy.org/databases/enzyme/enzyme.dat"),
    ],
)
def test_a_missing_release_names_its_address(name, place, out):
    with pytest.raises(InputError, match=f"{place}: cannot be downloaded.*404"):
        data_fetch(name, out=out)


GO_FILES, GOA_FILES = "release.geneontology.org", "ftp.ebi.ac.uk/pub/databases/GO/goa/old"


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("sgd", {"sgd.gaf.gz": "current.geneontology.org/annotations/gaf/YEAST-mod.gaf.gz"}),
        ("fb@2026-06-19", {"fb_2026-06-19.gaf.gz": f"{GO_FILES}/2026-06-19/annotations/gaf/DROME-mod.gaf.gz"}),
        ("fb@2026-03-25", {"fb_2026-03-25.gaf.gz": f"{GO_FILES}/2026-03-25/annotations/fb.gaf.gz"}),
        ("xenbase@2025-01-01", {"xenbase_2025-01-01.gaf.gz": f"{GO_FILES}/2025-01-01/annotations/xenbase.gaf.gz"}),
        (
            "xenbase",
            {
                f"xenbase-{code}.gaf.gz": f"current.geneontology.org/annotations/gaf/{code}-mod.gaf.gz"
                for code in ("XENLA", "XENTR")
            },
        ),
        ("goa-human@128", {"goa_human_128.gaf.gz": f"{GOA_FILES}/HUMAN/gene_association.goa_human.128.gz"}),
        ("goa-human@99", {"goa_human_99.gaf.gz": f"{GOA_FILES}/HUMAN/gene_association.goa_human.99.gz"}),
        ("goa-human@158", {"goa_human_158.gaf.gz": f"{GOA_FILES}/HUMAN/goa_human.gaf.158.gz"}),
        ("goa-cow@20", {"goa_cow_20.gaf.gz": f"{GOA_FILES}/COW/gene_association.goa_cow.20.gz"}),
        ("goa-cow@120", {"goa_cow_120.gaf.gz": f"{GOA_FILES}/COW/goa_cow.gaf.120.gz"}),
    ],
)
def test_annotations_come_from_the_address_that_their_release_has(site, out, name, saved):
    site.files |= {place: gzip.compress(place.encode()) for place in saved.values()}
    data_fetch(name, out=out)
    assert {path.name: gzip.decompress(path.read_bytes()).decode() for path in out.glob("*.gz")} == saved


BROKEN = b"\nError encountered when streaming data. Please try again later.\n"


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (CONTENT + BROKEN, "Error encountered"),
        (gzip.compress(CONTENT + BROKEN), "Error encountered"),
        (gzip.compress(CONTENT)[:-20] + BROKEN, "Error encountered"),
        (gzip.compress(CONTENT)[:-20], "gzip stream is cut short"),
    ],
    ids=["plain", "packed", "after packed", "cut"],
)
def test_a_stream_that_broke_off_under_a_200_is_not_kept(site, out, sent, cause):
    site.files[OLD_GO] = sent
    with pytest.raises(InputError, match=f"the download is incomplete.*{cause}"):
        data_fetch("go@2023-01-01", out=out)
    assert not list(out.glob("[!.]*"))
    site.files[OLD_GO] = CONTENT
    data_fetch("go@2023-01-01", out=out)
    assert (out / SAVED).read_bytes() == CONTENT


def test_a_mirror_may_be_a_folder(tmp_path, out, monkeypatch):
    (tmp_path / OLD_GO).parent.mkdir(parents=True)
    (tmp_path / OLD_GO).write_bytes(CONTENT)
    monkeypatch.setenv("PROTASSAY_MIRROR", tmp_path.as_uri())
    data_fetch("go@2023-01-01", out=out)
    assert (out / SAVED).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "message"),
    [("gene", "names no database"), ("go@2023", "such as go@2023-01-01"), ("enzyme@1", "only its current release")],
)
def test_a_wrong_name_asks_no_server(site, out, name, message):
    done = run("data", "fetch", name, "--out", out)
    assert (done.exit_code, site.requests) == (2, [])
    assert message in done.stderr


def test_neither_a_web_page_nor_a_file_of_the_user_is_taken_for_the_release(site, out):
    site.files[OLD_GO] = b"<html>Please log in</html>"
    with pytest.raises(InputError, match="a web page"):
        data_fetch("go@2023-01-01", out=out)
    (out / "go-basic.obo").write_text("mine")
    with pytest.raises(InputError, match="belongs to no protassay data fetch"):
        data_fetch("go", out=out)
    assert (out / "go-basic.obo").read_text() == "mine"


def test_an_ontology_is_named_by_its_date_and_downloaded_once_for_all(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path))
    with ThreadPoolExecutor() as pool:
        assert {go.release for go in pool.map(load_ontology, ["go@2023-01-01"] * 4)} == {"2023-01-01"}
    assert len(site.requests) == 1


def test_a_record_of_format_1_is_read(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "download-1.json", tmp_path / "a.source.json")
    (tmp_path / "a").write_bytes(b"a")
    assert recorded(tmp_path / "a").url == "https://example.org/a"
