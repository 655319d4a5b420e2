"""Checking the public functions' arguments, and handing them on."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union, get_args, get_origin

from protassay.api.declaring import Option, options_of, require
from protassay.api.options import Data, Frame
from protassay.core.errors import InputError, excerpt
from protassay.core.text import AnyPath
from protassay.datasets.reading import DataOptions, Reading
from protassay.formats.hub import located
from protassay.formats.rows import Table
from protassay.formats.tables import memory_table
from protassay.models.model import Model
from protassay.tasks.predictor import Predictor
from protassay.tasks.task import TaskOptions

if TYPE_CHECKING:
    from protassay.alignment.searcher import Searcher

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_NUMBERS: dict[object, Any] = {int: Integral, float: Real}
_KIND_NAMES: dict[object, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    PathLike: "a path",
    Mapping: "a mapping",
    Callable: "a function",
    Frame: "a polars, pandas or Arrow table",
    Model: "an object with name and complete()",
    Predictor: "an object with name and predict()",
}


def public(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Spell `**options` out in the signature and the docstring, fill in their defaults, and check every argument."""
    signature, described = inspect.signature(function), []
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    declared = options_of(get_args(group.annotation)[0]) if (group := signature.parameters.get("options")) else {}
    for name, (kind, option) in declared.items():
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
        )
        described.append(f"- `{name}`: {option.help}")
    signature = signature.replace(parameters=parameters)

    @functools.wraps(function)
    def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        given = signature.bind(*arguments, **keywords)
        given.apply_defaults()
        for name, value in given.arguments.items():
            parameter = signature.parameters[name]
            if value is None and parameter.default is not parameter.empty:
                value = parameter.default
            if isinstance(value, Iterator):
                value = list(value)
            given.arguments[name] = value
            if not _fits(value, parameter.annotation):
                expected = " or ".join(dict.fromkeys(_described(parameter.annotation)))
                raise InputError(f"{name} is {type(value).__name__} ({excerpt(repr(value), 40)}); expected {expected}")
            if name in declared:
                _check_rule(name, value, declared[name][1])
        return function(*given.args, **given.kwargs)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    checked.__doc__ = "\n\n".join(filter(None, [inspect.getdoc(function), "\n".join(described)]))
    return checked


def _check_rule(name: str, value: Any, option: Option) -> None:
    if option.rule:
        values = several(value) if option.repeatable else [value]
        for each in values:
            require(option.flag or name, each, option.rule)


def _fits(value: Any, kind: Any) -> bool:
    """Unlike pydantic, take numpy's numbers, and an array or a column for a list, yet never text for a number."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Sequence:
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        return is_list and all(_fits(item, parts[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    if origin is Frame:
        return isinstance(value, Frame) or hasattr(value, "collect") or hasattr(value, "iloc")
    if origin is bool:
        return not isinstance(value, Iterable) and value in (True, False)
    return origin in (Any, inspect.Parameter.empty) or isinstance(value, _NUMBERS.get(origin, origin))


def _described(kind: Any) -> Iterator[str]:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        for part in parts:
            yield from _described(part)
    elif origin is Sequence:
        yield f"a list, each {' or '.join(_described(parts[0])) or 'an item'}"
    elif origin in _KIND_NAMES:
        yield _KIND_NAMES[origin]


def local(path: AnyPath) -> Path:
    if isinstance(path, str) and "://" in path:
        raise InputError(f"{path}: expected a local path here")
    return Path(path)


def several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | PathLike | Frame) or not isinstance(given, Iterable) else list(given)


def opened(data: Data, name: str) -> Path | Table:
    """Return where a file or a data set on the Hub lies, or a table in memory as rows."""
    return located(data) if isinstance(data, str | PathLike) else memory_table(data, Path(f"<{name}>"))


def pick(group: type[_Result], options: Mapping[str, Any], **overrides: Any) -> _Result:
    """Fill a dataclass from the options that have its fields' names."""
    names = inspect.signature(group).parameters
    return group(**{name: options[name] for name in names if name in options} | overrides)


def searcher_for(options: Mapping[str, Any]) -> "AbstractContextManager[Searcher]":
    from protassay.alignment.searcher import open_searcher

    return open_searcher(options["engine"], options["threads"], options["scheduler"])


def reading_options(options: Mapping[str, Any]) -> Reading:
    classes, sequences = options.get("label_columns") or (), options.get("sequences")
    return Reading(
        columns=options["columns"] or {},
        ignored_columns=several(options["ignored_columns"]),
        label_columns=classes.split(",") if isinstance(classes, str) else list(classes),
        sequences=None if sequences is None else opened(sequences, "sequences="),
        allow_dna=options["allow_dna"],
        named_columns=_named_columns(options),
    )


def _named_columns(options: Mapping[str, Any]) -> list[str] | None:
    context = TaskOptions(context=options.get("context")).fields or ()
    if options.get("template") or "all" in context:
        return None
    return [*context, *filter(None, map(options.get, ("stratify", "group")))]


def data_options(data: Data, options: Mapping[str, Any]) -> DataOptions:
    source, train = opened(data, "data"), options.get("train")
    if train is not None and not (isinstance(train, str) and not train):
        train = opened(train, "data" if train is data else "train=")
    structures = local(options["structures"]) if options.get("structures") else None
    reading = vars(reading_options(options))
    return DataOptions(source, train or None, options.get("task"), options.get("split"), structures, **reading)


def task_options(options: Mapping[str, Any], **overrides: Any) -> TaskOptions:
    return pick(TaskOptions, options, entities=several(options.get("entities", ())), **overrides)
