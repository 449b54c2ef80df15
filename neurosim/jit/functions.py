"""Prepare plain functions for Numba, with the helpers they call, and take their fingerprints."""

import hashlib
import inspect
import math
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, overload_method

from .. import streams
from . import elementary

#: Numba has versions of its own for what is in these packages.
_KNOWN_TO_NUMBA = {"builtins", "cmath", "math", "numba", "numpy", "operator", "random", "scipy"}
#: What compiled code calls in the place of these.
_IN_VECTORS = {id(math.exp): elementary.exp, id(streams.log_of_chance): elementary.log}
#: No flag here lets the compiler reorder arithmetic, so it gives the bits that it does in plain Python.
_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@lru_cache(1024)
def _names_in(code: CodeType) -> tuple[str, ...]:
    return tuple(sorted({name for each in _codes(code) for name in each.co_names}))


def _names(function: FunctionType) -> list[str]:
    return list(_names_in(function.__code__))


def _is_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(module).partition(".")[0] in _KNOWN_TO_NUMBA


def _helper(value: Any) -> FunctionType | None:
    """The Python function behind `value`, if it is one that has to be compiled here."""
    value = value.py_func if is_jitted(value) else value
    return value if isinstance(value, FunctionType) and not _is_library(value) else None


def _surroundings(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function may read."""
    found = {name: function.__globals__[name] for name in _names(function) if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return found | {name: cell.cell_contents for name, cell in cells}


def _attributes(module: ModuleType, names: list[str]) -> dict[str, Any]:
    # A package may import its public names only when they are asked for, as this one does.
    public = vars(module).get("__all__", ())
    return {name: getattr(module, name) for name in names if name in vars(module) or name in public}


def _facts(value: Any, names: list[str], seen: list[Any]) -> Any:
    """All that the compiled form of `value` depends on, as nested values with a stable repr."""
    if type(value) in (str, int, float, bool, type(None)):
        return repr(value)
    function = _helper(value)
    if function or (isinstance(value, ModuleType) and not _is_library(value)):
        if (mark := (function or value, names if not function else None)) in seen:
            return seen.index(mark)
        seen.append(mark)
        around = _surroundings(function) if function else _attributes(value, names)
        names = _names(function) if function else names
        own = (function.__code__, function.__defaults__, getattr(value, "targetoptions", 0)) if function else ()
        return _facts(own, names, seen), [(name, _facts(each, names, seen)) for name, each in around.items()]
    if isinstance(value, CodeType):
        code = (value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_argcount)
        return code, _facts(value.co_consts, names, seen)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_facts(each, names, seen) for each in value]
    if isinstance(value, dict | set | frozenset):
        return sorted(repr(_facts(each, names, seen)) for each in (value.items() if isinstance(value, dict) else value))
    if isinstance(value, type) and not _is_library(value):
        return value.__name__, [(name, _facts(vars(value).get(name), [], seen)) for name in names]
    if isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__name__")):
        return getattr(value, "__module__", None), value.__name__
    return repr(value)


def fingerprint(*values: Any) -> str:
    """A digest that changes with the code of any function among `values`, or with anything that it reads."""
    return hashlib.sha256(repr(_facts(values, [], [])).encode()).hexdigest()[:20]


def jitted(value: Any, names: list[str], done: dict[Any, Any], **options: Any) -> Any:
    """`value` as compiled code can use it. A function gets a fresh copy, which reads today's globals."""
    if id(value) in _IN_VECTORS:
        return _IN_VECTORS[id(value)]
    if value is math or (isinstance(value, ModuleType) and not _is_library(value)):
        if (used := (value, tuple(names))) not in done:
            done[used] = stand_in = ModuleType(value.__name__)
            for name, each in _attributes(value, names).items():
                setattr(stand_in, name, jitted(each, names, done))
        return done[used]
    function = _helper(value)
    if function is None:
        return value
    if (mark := (function, *options)) not in done:
        # Numba imports a function's module when it loads the cache, and a script or notebook is not one.
        scope: dict[str, Any] = {"__name__": __name__}
        cells = {name: CellType() for name in function.__code__.co_freevars}
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, tuple(cells.values()))
        # Symbols are named after this. Two versions of a function in one process must not share them.
        copy.__qualname__ = f"{function.__name__}_{fingerprint(value, options)}"
        own = {"fastmath": value.targetoptions.get("fastmath", False)} if is_jitted(value) else {}
        inline = function.__name__ not in _names(function) and not options.get("boundscheck")
        done[mark] = numba.njit(copy, forceinline=inline, **_INNER, **own, **options)
        for name, each in _surroundings(function).items():
            usable = jitted(each, _names(function), done)
            if name in cells:
                cells[name].cell_contents = usable
            else:
                scope[name] = usable
    return done[mark]


class Method:
    """A method compiled as a plain function, whose `self` is a named tuple of the parameters it reads."""

    def __init__(self, owner: Any, name: str) -> None:
        self.owner, self.name = owner, name
        self.function: FunctionType = owner.methods[name]
        #: The other methods that it calls through `self`.
        self.helpers: dict[str, FunctionType] = {}
        names = _names(self.function)
        for each in names:
            helper = inspect.getattr_static(owner, each, None)
            if isinstance(helper, FunctionType) and each not in self.helpers:
                self.helpers[each] = helper
                names += _names(helper)
        self.fields = [each for each in owner.parameters if each in names]
        self._prepared: tuple[Callable[..., Any], type] | None = None

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.function, *self.helpers.items(), tuple(self.fields), self.owner.joint)

    @property
    def edited(self) -> bool:
        """Whether it, or anything that it reads, has changed since its digest was first taken."""
        return self.digest != method_of(self.owner, self.name).digest

    def prepare(self, done: dict[Any, Any]) -> tuple[Callable[..., Any], type]:
        """The function for Numba, and the class of its `self`. Helpers that are in `done` are not compiled again."""
        if self._prepared:
            return self._prepared
        kind = namedtuple(f"Parameters_{self.digest}", self.fields or ["nothing"])  # type: ignore[misc]
        kind._helpers = {name: jitted(each, [], done) for name, each in self.helpers.items()}  # type: ignore[attr-defined]
        for name in self.helpers:
            _allow_method(name)
        # A scalar method cannot index out of bounds, but one that is handed arrays can.
        self._prepared = jitted(self.function, [], done, **{"boundscheck": True} if self.owner.joint else {}), kind
        return self._prepared


def method_of(owner: Any, name: str) -> Method:
    """The method as it is now. The package's own read nothing that changes, so they are looked into once."""
    shipped = owner.__module__.startswith("neurosim.")
    return _shipped(owner, name, owner.methods[name].__code__) if shipped else Method(owner, name)


@cache
def _shipped(owner: Any, name: str, code: CodeType) -> Method:
    return Method(owner, name)


@cache
def _allow_method(name: str) -> None:
    """Let compiled code call `self.name(...)`, on a tuple whose class lists such a helper."""

    @overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_INNER | {"forceinline": True})
    def choose(self: Any, *values: Any) -> Any:
        function: Any = getattr(self.instance_class, "_helpers", {}).get(name)

        def method(self: Any, *values: Any) -> Any:
            return function(self, *values)

        return method if function else None
