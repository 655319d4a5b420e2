import pytest

import protassay
from tests.support.fragments import write_interpro
from tests.support.tables import read_rows, write_rows


@pytest.fixture
def interpro(tmp_path):
    return write_interpro(tmp_path)


@pytest.fixture
def table(tmp_path):
    return tmp_path / "questions.jsonl"


@pytest.fixture
def build(tmp_path, interpro, table):
    def build(rows, distractors="standard", **options):
        source = write_rows(tmp_path / "fragments.jsonl", rows) if isinstance(rows, list) else rows
        build.made = protassay.mcq_build(
            source, annotation="Dom", out=table, distractors=distractors, **interpro, **options
        )
        return read_rows(table)

    return build
