"""The documented commands and code run as they are written, and print what the pages say."""

import gzip
import io
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

from protassay.cli.main import app
from protassay.formats.files import BUNDLED
from protassay.formats.releases import DATABASES
from tests.support.chat_server import completion
from tests.support.commands import run
from tests.support.genomes import TAXON_FILES
from tests.support.mirror import mirror
from tests.support.ontologies import write_lines
from tests.support.tables import write_fasta, write_rows

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?P<lead>[^\n]*)\n\n```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)
COMMAND = re.compile(r"^(?:\$ |\.venv/bin/)?protassay (.*)", re.MULTILINE)
PAGES = {
    page.stem: page.read_text().replace("\\\n", "") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
}
RUNNABLE = sorted(name for name, text in PAGES.items() if re.search("```(sh|python)", text))
QUICK = ("evaluating", "prompts", "python", "run-folders")


def write_inputs():
    """The files that pages tell the reader to save, and stand-ins for the reader's own."""
    for block in (block for text in PAGES.values() for block in BLOCK.finditer(text)):
        if block["kind"] in ("csv", "fasta", "jinja") and (name := re.search(r"`([\w.]+)`:$", block["lead"])):
            Path(name[1]).write_text(block["text"])
    table = pl.read_parquet(BUNDLED / "demo" / "go.parquet")
    train, test = table.head(100), table.tail(3)
    pl.concat([train, test]).write_parquet("go.parquet")
    Path("protassay-demo/data").mkdir(parents=True)
    shutil.copy("go.parquet", "protassay-demo/data")
    texts = pl.read_parquet(BUNDLED / "demo" / "text.parquet")
    pl.concat([texts.head(50), texts.tail(3)]).write_parquet("text.parquet")
    write_rows(Path("replies.jsonl"), [{"id": name, "reply": "GO:0005515"} for name in test["id"]])
    Path("go-basic.obo").symlink_to(BUNDLED / "go.obo.xz")
    Path("IA.txt").symlink_to(BUNDLED / "ia.tsv.xz")
    for name in ("fragments.parquet", "entry.list", "ParentChildTreeFile.txt"):
        Path(name).symlink_to(BUNDLED / "demo" / name)
    write_lines(Path("truth.tsv"), test.select("id", "go_ids").explode("go_ids").rows())
    write_lines(Path("predictions/mine.tsv"), [(name, "GO:0005515", 0.5) for name in test["id"]])
    for names, part in ((("train", "targets"), train), (("test", "queries"), test)):
        shutil.copy(write_fasta(Path(f"{names[0]}.fasta"), part.select("id", "sequence").rows()), f"{names[1]}.fasta")


def public_files():
    """Stand-ins for the databases that pages download."""
    rows = pl.read_parquet(BUNDLED / "demo" / "go.parquet").head(20).select("id", "go_ids", "sequence").rows()
    entries = (f"ID   X\nAC   {name};\nDR   GO; {terms[0]}; F; IDA:X.\n     {text}\n//\n" for name, terms, text in rows)
    files = {name: text.encode() for name, text in TAXON_FILES.items()}
    files["uniprot_sprot.dat.gz"] = gzip.compress("".join(entries).encode())
    files["go-basic.obo"] = (BUNDLED / "go.obo.xz").read_bytes()
    return {url: files[name] for each in DATABASES.values() for name, (url, _) in each.files.items() if name in files}


@pytest.fixture
def databases(monkeypatch):
    with mirror(monkeypatch) as served:
        served.files = public_files()
        yield


def run_block(block, url, names):
    if block["kind"] == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(block["text"], names)
        return printed.getvalue()
    lines = block["text"].replace("http://localhost:8000/v1", url).splitlines()
    finished = [run(*shlex.split(found[1], comments=True)) for found in map(COMMAND.match, lines) if found]
    assert not any(done.exit_code for done in finished), [done.output for done in finished]
    return "".join(done.stdout for done in finished)


def lines_missing(shown, printed):
    """Return the shown lines that are not in what was printed, in that order and with whole words and figures."""
    missing, rest = [], " ".join(printed.split())
    for line in filter(str.strip, shown.splitlines()):
        words = re.escape(" ".join(line.split()))
        if found := re.search(rf"(?<![\w.,+-]){words}(?![\w%]|[.,]\d)", rest):
            rest = rest[found.end() :]
        else:
            missing.append(line)
    return missing


@pytest.mark.parametrize(
    "page", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in RUNNABLE]
)
def test_a_page_runs_and_prints_what_it_shows(server, databases, tmp_path, monkeypatch, page, request):
    if page == "tutorial":
        request.getfixturevalue("demo_cache")
    monkeypatch.chdir(tmp_path)
    write_inputs()
    server.respond = lambda *_: completion("GO:0005515 GO:0005834")
    printed, names = "", {}
    for block in BLOCK.finditer(PAGES[page]):
        if block["kind"] in ("sh", "python"):
            printed = run_block(block, server.url, names)
        elif shown := re.search(r"prints[^:]*:$|`(\S+)` then holds:$", block["lead"]):
            assert lines_missing(block["text"], Path(shown[1]).read_text() if shown[1] else printed) == []


@pytest.mark.parametrize(
    ("shown", "printed"),
    [("0.5", "0.57"), ("0.5", "10.5"), ("0.5", "-0.5"), ("f1 1", "f1 1,000"), ("1", "1.5"), ("a\nb", "b a")],
)
def test_a_part_of_a_figure_or_another_order_is_no_match(shown, printed):
    assert lines_missing(shown, printed)
    assert not lines_missing(shown, f"Before: {shown}, and after.")


def test_the_readme_s_verdict_is_what_the_case_study_s_command_prints(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shared / "outside" / "enzymes"
    Path("split10.csv").symlink_to(folder / "clean_split10.csv.gz")
    for name in ("test", "BLAST", "Foldseek", "Pika", "ChatGPT"):
        Path(f"{name}.csv").symlink_to(folder / f"care_30_{name.lower()}.csv.gz")
    [command] = (line for line in COMMAND.findall(PAGES["case-studies"]) if "care-baselines" in line)
    printed = run(*shlex.split(command)).stdout
    for page in ("README", "case-studies"):
        [verdict] = (block["text"] for block in BLOCK.finditer(PAGES[page]) if "all 432 examples" in block["text"])
        assert lines_missing(verdict, printed) == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_that_cannot_be_run_here_have_real_options(page):
    """Those that need a cluster, a key or a download."""
    for block in BLOCK.finditer(PAGES[page]):
        for line in COMMAND.findall(block["text"]):
            command, words = get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            flags = {flag for each in command.params for flag in each.opts}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags | {"--help"}, line
