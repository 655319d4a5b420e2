import pytest

from tests.support.genomes import build_named_base, write_taxon_files


@pytest.fixture(scope="session")
def named(tmp_path_factory):
    return build_named_base(tmp_path_factory.mktemp("named"))


@pytest.fixture
def constraints(tmp_path):
    return write_taxon_files(tmp_path / "taxon")
