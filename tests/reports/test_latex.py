"""The LaTeX tables stay within the page, and lose nothing, whatever the names and however many there are."""

import re
import shutil
import subprocess

import pytest

import protassay
from tests.support.constant import Constant
from tests.support.tables import protein, write_rows

MODELS = [
    "openai:meta-llama/Meta-Llama-3.1-405B-Instruct-FP8 (few-shot)",
    "runs/grpo_qwen3_4b_thinking_lr1e-6_kl0.001/checkpoint_12000",
    "WWMM" * 10,
    "蛋白质模型",
    "short",
]
DATA_SETS = ["deeploc2_subcellular_localization_hpa_test", "ec", "Remote-Homology-Fold-Level", "go", "last"]


@pytest.mark.slow
def test_long_names_and_many_data_sets_stay_within_the_page(tmp_path):
    if not all(map(shutil.which, ("pdflatex", "pdftotext"))):
        pytest.skip("needs LaTeX and poppler (Debian: apt install texlive-latex-recommended poppler-utils)")
    tables = []
    for name in DATA_SETS:
        rows = [
            {"id": f"p{at}", "sequence": protein(f"{name}{at % 36}", 40), "label": "ab"[at % 3 > 0], "split": split}
            for at, split in enumerate(["test"] * 30 + ["train"] * 12)
        ]
        tables.append(write_rows(tmp_path / f"{name}.jsonl", rows))
    protassay.evaluate(tables, out=tmp_path / "runs", models=list(map(Constant, "ababb", MODELS)))
    for folder, by in {"pooled": [], "by": ["relation", "identity"]}.items():
        protassay.report(tmp_path / "runs", out=tmp_path / folder, formats="latex", by=by, against=MODELS[1])
    (tmp_path / "p.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{pooled/table}\clearpage\input{by/table}\end{document}"
    )
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "check": True}
    log = subprocess.run(["pdflatex", "-halt-on-error", "p.tex"], stdin=subprocess.DEVNULL, **options).stdout
    assert not re.findall("Overfull.*|Float too large.*", log)
    text = re.sub(r"\s", "", subprocess.run(["pdftotext", "-raw", "p.pdf", "-"], **options).stdout)
    assert all(name.replace(" ", "") in text for name in (MODELS[0], MODELS[2], *DATA_SETS[1:]))
