"""Turning functions into commands, with the options that the library declares."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from protassay.api.declaring import Option, options_of
from protassay.cli.console import errors_shown
from protassay.core.errors import InputError

DataArgument = Annotated[
    str,
    typer.Argument(metavar="DATA", help="A table or FASTA file, a folder or zip of them, or hf://datasets/OWNER/NAME."),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
OutFile = Annotated[Path, typer.Option("--out", metavar="FILE", help="The file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]

_Command = Callable[..., None]


def command(group: Any = None, *, kept: str = "") -> Callable[[_Command], _Command]:
    """Give a command the group's options as flags, and pass them on as the library takes them.

    `kept` says what survives an interruption.
    """
    declared = options_of(group) if group else {}

    def decorate(function: _Command) -> _Command:
        own = [each for each in inspect.signature(function).parameters.values() if each.kind != each.VAR_KEYWORD]
        flags = [_flag(name, *declared[name]) for name in declared]

        @functools.wraps(function)
        def run(**given: Any) -> None:
            with errors_shown(kept):
                for name, (kind, option) in declared.items():
                    if kind is bool and option.default:
                        given[name] = not given[name]
                if "columns" in given:
                    given["columns"] = _column_mapping(given["columns"] or ())
                function(**given)

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own] + flags
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _flag(name: str, kind: Any, option: Option) -> inspect.Parameter:
    flag = option.flag or f"--{name.replace('_', '-')}"
    if kind is bool and option.default:
        return _parameter(name, bool, typer.Option(f"--no-{name}", help=f"Skip {option.help.lower()}"), False)
    if kind is bool:
        return _parameter(name, bool, typer.Option(flag, help=option.help), False)
    text = f"{option.help} Repeatable." if option.repeatable else option.help
    shown = typer.Option(flag, metavar=option.metavar, help=text)
    if option.repeatable:
        return _parameter(name, list[str] | None, shown, None)
    typed = next((each for each in (str, int, float) if each in (kind, *get_args(kind))), str)
    return _parameter(name, typed | None, shown, option.default)


def _parameter(name: str, kind: Any, option: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def _column_mapping(pairs: Iterable[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        name, _, theirs = pair.partition("=")
        if not (name and theirs):
            raise InputError(f'--column is "{pair}"; expected NAME=THEIRS, such as sequence=aa_seq')
        name = "_".join(name.lower().split())
        if mapping.setdefault(name, theirs) != theirs:
            raise InputError(f"--column gives {name} twice, as {mapping[name]} and {theirs}; keep one")
    return mapping
