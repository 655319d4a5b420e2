"""No module imports itself through others, not even inside a function or only for its types."""

import ast
from graphlib import CycleError, TopologicalSorter

import pytest

from protassay.formats.files import BUNDLED


def import_graph(package):
    paths = {}
    for path in package.rglob("*.py"):
        paths[".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")] = path
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                graph[module].update(each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{each.name}" for each in node.names)
                graph[module].update(name if name in paths else node.module for name in names)
    return graph


def test_there_is_no_import_circle():
    TopologicalSorter(import_graph(BUNDLED.parent)).prepare()


def test_a_circle_through_a_function_would_be_found(tmp_path):
    (package := tmp_path / "toy").mkdir()
    (package / "task.py").write_text("def lookup():\n    from toy import baselines\n")
    (package / "baselines.py").write_text("from toy.task import lookup\n")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(package)).prepare()
