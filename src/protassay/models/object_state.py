"""Digests of all that a Python object's behaviour can be seen to depend on: its code, its state and its weights.

Pickling would not do: it leaves code out, fails on lambdas and locks, and gives other bytes in another process.
"""

import dis
import hashlib
import io
import os
import re
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePath
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    ModuleType,
)
from typing import Any

from protassay.models.object_values import PLUMBING, array_contents, is_incidental, state_of

_PLAIN = frozenset((type(None), bool, int, float, complex, str, range, type(...), type(NotImplemented)))
_LIBRARY_FOLDERS = (
    *(sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()),
    *(str(Path(__file__).parents[1]) + os.sep, "<frozen"),
)
_POSSIBLE_PATH = re.compile(r"(?=.*\w)[^\n\0]{1,1000}")
# A longer collection is a vocabulary or a log, not a list of paths.
_MAX_ITEMS_SEARCHED_FOR_PATHS = 100


class ObjectState:
    """One look at an object.

    The user's own code is followed into every class, global and closure that it names. Code of an installed library
    is known by its name and version, and its objects by their state.
    """

    def __init__(self, root: object) -> None:
        self.parts: dict[str, str] = {}
        """A digest for each attribute, global and enclosed variable. Apart, so that a counter hides no other change."""
        self.paths: set[str] = set()
        """Every text that might name a file or folder."""
        self.unreadable: set[str] = set()
        """The types of objects that keep their state to themselves."""
        self._seeks_paths = True
        self._root, self._package = root, type(root).__module__.partition(".")[0]
        self._digests: dict[int, tuple[object, str]] = {id(root): (root, "itself")}
        self._waiting: deque[tuple[str, object]] = deque([("class", type(root))])
        self._note_attributes(root)
        while self._waiting:
            name, value = self._waiting.popleft()
            while name in self.parts:
                name += "'"
            self.parts[name] = self._digest(value)
        self._digests.clear()

    def _note_attributes(self, root: object) -> None:
        state: Any = object.__getstate__(root)
        # An object with slots gives two mappings.
        mappings = state if isinstance(state, tuple) else [state]
        for attributes in mappings:
            for name, value in dict(attributes or {}).items():
                self._note(f"{type(root).__qualname__}.{name}", value)
        if isinstance(root, dict | list | tuple):
            self._note("items", list(root.items() if isinstance(root, dict) else root))
        elif isinstance(root, FunctionType | ModuleType | type):
            del self._digests[id(root)]
            self._note("code", root)
        elif not isinstance(state, dict | tuple) and not self._is_own_class(type(root)):
            self.unreadable.add(type(root).__qualname__)

    def _note(self, name: str, value: object) -> None:
        if not is_incidental(name.rpartition(".")[2], value):
            self._waiting.append((name, value))

    def _digest(self, value: object) -> str:
        if type(value) in _PLAIN:
            if isinstance(value, str) and self._seeks_paths and _POSSIBLE_PATH.fullmatch(value):
                self.paths.add(value)
            return _joined([repr(value)])
        if id(value) not in self._digests:
            # Holding the value keeps its id from being given to another.
            self._digests[id(value)] = value, "cycle"
            try:
                digest = _joined([type(value).__qualname__, *self._contents(value)])
            except Exception:  # An object may refuse to give its state in any way.
                self.unreadable.add(type(value).__qualname__)
                digest = "unreadable"
            self._digests[id(value)] = value, digest
        return self._digests[id(value)][1]

    def _each(self, values: Iterable[object], *, seeks_paths: bool = True) -> list[str]:
        values = list(values)
        is_long = len(values) > _MAX_ITEMS_SEARCHED_FOR_PATHS
        if is_long and _PLAIN.issuperset(map(type, values)):
            return [repr(values)]
        before, self._seeks_paths = self._seeks_paths, self._seeks_paths and seeks_paths and not is_long
        try:
            return [self._digest(value) for value in values]
        finally:
            self._seeks_paths = before

    def _contents(self, value: Any) -> list[str]:
        kind = type(value)
        if kind in (list, tuple):
            return self._each(value)
        if kind in (set, frozenset):
            return sorted(repr(each) if type(each) in _PLAIN else self._digest(each) for each in list(value))
        if kind in (dict, MappingProxyType):
            items = [item for item in list(value.items()) if not is_incidental(*item)]
            return [*self._each(key for key, _ in items), *self._each(each for _, each in items)]
        if kind in (bytes, bytearray):
            return [hashlib.sha256(value).hexdigest()]
        if isinstance(value, PurePath):
            self.paths.add(str(value))
            return [str(value)]
        if isinstance(value, io.IOBase) and not hasattr(value, "getvalue"):
            return [self._digest(getattr(value, "name", None))] if value.closed or not value.writable() else []
        if isinstance(value, PLUMBING):
            return []
        if isinstance(value, ModuleType | type | FunctionType | CodeType):
            return self._definition(value)
        is_own = self._is_own_class(kind)
        # A library's object, such as a tokenizer, is full of words that happen to name files.
        seeks_paths = is_own or kind.__module__ in sys.stdlib_module_names
        return array_contents(value) or self._each(state_of(value, is_own=is_own), seeks_paths=seeks_paths)

    def _definition(self, value: ModuleType | type | FunctionType | CodeType) -> list[str]:
        if isinstance(value, ModuleType):
            # Held as a value, so it is not known which of its names are used.
            if self._is_own(value.__name__, vars(value).get("__file__")):
                self._note_names(vars(value), [name for name in vars(value) if name[:2] != "__"], value.__name__)
            return [value.__name__, _version(value.__name__)]
        if isinstance(value, CodeType):
            # Without line numbers, so that an edit elsewhere in the file is no change.
            return [value.co_code.hex(), repr(value.co_names), *self._each(value.co_consts)]
        if isinstance(value, FunctionType):
            return self._function(value)
        if not self._is_own_class(value):
            return [value.__qualname__, _version(value.__module__)]
        for name, member in list(vars(value).items()):
            # What the model's own __init__ did is in its state, wherever it took that from.
            is_spent = name == "__init__" and isinstance(self._root, value)
            is_bookkeeping = name == "_abc_impl" or (name.startswith("__") and not isinstance(member, FunctionType))
            if not (is_spent or is_bookkeeping):
                self._note(f"class {value.__qualname__}.{name}", member)
        return [value.__qualname__, *self._each(value.__bases__)]

    def _function(self, function: FunctionType) -> list[str]:
        code = function.__code__
        # A library's decorator holds the user's function in its closure.
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                self._note(f"{code.co_qualname}.{name}", cell.cell_contents)
        if not self._is_own(function.__module__ or "", code.co_filename):
            return [code.co_qualname, _version(function.__module__ or "")]
        blocks = list(_blocks(code))
        names = sorted({name for block in blocks for name in block.co_names})
        texts = sorted({each for block in blocks for each in block.co_consts if isinstance(each, str)})
        steps = [step for block in blocks for step in dis.get_instructions(block)]
        global_names = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
        self._note_names(function.__globals__, global_names, "", names)
        for module in sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"}):
            self._note_import(module or function.__globals__.get("__package__") or "", names)
        if {"environ", "getenv"}.intersection(names):
            self._note_names(dict(os.environ), texts, "environ")
        if "argv" in names:
            self._note("argv", sys.argv[1:])
        return self._each([code, function.__defaults__, function.__kwdefaults__, vars(function)])

    def _note_names(self, space: dict[str, Any], wanted: Iterable[str], owner: str, names: Sequence[str] = ()) -> None:
        """Note what code takes from a namespace. `names` are all that it uses, some perhaps of a module found here."""
        for name in wanted:
            if name not in space:
                continue
            if not isinstance(value := space[name], ModuleType):
                self._note(f"{owner}.{name}", value)
                continue
            self._note(f"{owner}.{name}", f"module {value.__name__} {_version(value.__name__)}")
            if value.__name__ not in owner.split() and self._is_own(value.__name__, vars(value).get("__file__")):
                used = names or [name for name in vars(value) if name[:2] != "__"]
                self._note_names(vars(value), used, f"{owner} {value.__name__}", names)

    def _note_import(self, name: str, names: list[str]) -> None:
        """A module that a function imports may not be loaded yet, so its files stand for it."""
        package = name.partition(".")[0]
        spec = None
        with suppress(ImportError, ValueError):
            spec = find_spec(package)
        if spec and spec.has_location and spec.origin and self._is_own(package, spec.origin):
            folders = map(Path, spec.submodule_search_locations or ())
            self.paths.update([spec.origin], (str(file) for folder in folders for file in folder.rglob("*.py")))
            if module := sys.modules.get(name):
                self._note_names(vars(module), names, name, names)

    def _is_own_class(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        # A notebook's classes, and those of a file that was run by its path, have no module with a file.
        return self._is_own(kind.__module__, getattr(module, "__file__", None) or "<none>")

    def _is_own(self, module: str, file: str | None) -> bool:
        package = module.partition(".")[0]
        if not file or package in sys.stdlib_module_names:
            return False
        return package == self._package or not file.startswith(_LIBRARY_FOLDERS)


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _version(module: str) -> str:
    package = sys.modules.get(module.partition(".")[0])
    is_ours = module.partition(".")[0] == __name__.partition(".")[0]
    return "" if is_ours or not package else str(vars(package).get("__version__", ""))


def _joined(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="backslashreplace")).hexdigest()
