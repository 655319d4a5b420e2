"""A MkDocs hook that adds three pages: the README, the changelog, and a Python reference made from the docstrings."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

import protassay
from protassay import rewards


def on_files(files: Files, config: Any) -> Files:
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    overview = readme.replace("](docs/", "](").replace("[NOTICE](NOTICE)", "NOTICE")
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "CHANGELOG.md", content=changelog))
    sections = (part for module in (protassay, rewards) for name in module.__all__ for part in describe(module, name))
    files.append(File.generated(config, "index.md", content=overview))
    files.append(File.generated(config, "reference.md", content="\n\n".join(["# Python reference", *sections])))
    return files


def describe(module: Any, name: str) -> Iterator[str]:
    if not callable(value := getattr(module, name)):
        return
    yield f"## `{module.__name__}.{name}`"
    if inspect.isfunction(value):
        yield call(name, value)
    yield prose(value)
    if names := list(getattr(value, "model_fields", getattr(value, "__dataclass_fields__", ()))):
        yield "Fields: " + ", ".join(f"`{each}`" for each in names)
    own = (base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("protassay"))
    for member, method in (item for base in own for item in vars(base).items()):
        is_shown = not member.startswith("_") or (member == "__init__" and not dataclasses.is_dataclass(value))
        if inspect.isfunction(method) and is_shown and method.__doc__ and method.__module__.startswith("protassay"):
            yield from (call(f"{name}.{member}", method), prose(method))


def call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [
        each.replace(
            annotation=each.empty,
            default=None if callable(each.default) and each.default is not each.empty else each.default,
        )
        for each in signature.parameters.values()
    ]
    return f"```python\n{name}{inspect.Signature(bare)}\n```"


def prose(value: Any) -> str:
    if not (text := inspect.getdoc(value)):
        raise ValueError(f"{value} is public and has no docstring")
    return re.sub(r"^>>> .*(?:\n.+)*", lambda example: f"```pycon\n{example[0]}\n```", text, flags=re.MULTILINE)
