import pytest

from tests.support.browser import BROWSERS, WIDE, resize
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, go_row, protein, write_rows


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with BROWSERS[request.param]() as opened:
        resize(opened, *WIDE)
        yield opened


@pytest.fixture
def data(tmp_path):
    """`nearest` is half right on the ten examples that have a training copy; the prior is always wrong."""
    rows = [go_row(f"f{number}", protein(f"f{number}"), [ATP_BINDING], "train") for number in range(90)]
    rows += [go_row(f"t{number}", protein(number), [KINASE], "train") for number in range(10)]
    rows += [go_row(f"q{number}", protein(number), [KINASE, NUCLEUS]) for number in range(12)]
    return write_rows(tmp_path / "go.jsonl", rows)
