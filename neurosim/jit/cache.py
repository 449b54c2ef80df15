"""Compile generated source once, and find it again in later processes.

Numba's own cache misses changes outside a function's file. So each loop is written to a file named by a
digest of everything it depends on, and that file is what Numba caches.
"""

import contextlib
import hashlib
import importlib
import linecache
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from ..errors import ModelError
from .functions import Method, fingerprint, jitted

_loaded: dict[str, Callable[..., Any]] = {}
#: The tools as Numba has them, so that each is compiled only once in a process.
_compiled_tools: dict[Any, Any] = {}
#: Called before anything is compiled, so that an interface can explain the wait.
on_compile: list[Callable[[], None]] = []


def folder() -> Path:
    """Where compiled loops are kept."""
    return Path(os.environ.get("NEUROSIM_CACHE") or user_cache_path("neurosim", appauthor=False))


@cache
def _toolchain() -> str:
    own = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return fingerprint(sys.version, numba.__version__, llvmlite.__version__, np.__version__, *own)


class Tool:
    """A function of the engine's own. Unlike a user's it is never edited in a session, so one digest serves."""

    def __init__(self, function: Any) -> None:
        self.function, self.digest = function, fingerprint(function)


def _name(source: str, signature: str, uses: Mapping[str, Method | Tool]) -> str:
    digests = (f"{name} {each.digest}" for name, each in uses.items())
    return "loop_" + hashlib.sha256("\n".join([_toolchain(), source, signature, *digests]).encode()).hexdigest()[:20]


def is_compiled(source: str, signature: str, uses: Mapping[str, Method | Tool]) -> bool:
    """Whether this process or an earlier one has compiled it."""
    name = _name(source, signature, uses)
    return name in _loaded or os.path.isdir(folder() / name)


def compiled(source: str, signature: str, uses: Mapping[str, Method | Tool]) -> Callable[..., Any]:
    """Compile the function `main` in `source`, which runs without the interpreter's lock.

    `uses` holds the names it reads. For a `Method` named x, the class of its `self` is named x_self.
    """
    name = _name(source, signature, uses)
    if name not in _loaded:
        try:
            _loaded[name] = _load(name, source, signature, uses)
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise _blame(error, {key: each for key, each in uses.items() if isinstance(each, Method)}) from None
    return _loaded[name]


def _load(name: str, source: str, signature: str, uses: Mapping[str, Method | Tool]) -> Callable[..., Any]:
    path = folder() / name / f"{name}.py"
    module = sys.modules[name] = ModuleType(name)
    done: dict[Any, Any] = {}
    for key, each in uses.items():
        if isinstance(each, Method):
            vars(module)[key], vars(module)[f"{key}_self"] = each.prepare(done)
        else:
            vars(module)[key] = jitted(each.function, [], _compiled_tools)
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    exec(compile(source, str(path), "exec"), vars(module))
    module.main.__qualname__ = name

    def build(cache: bool) -> Callable[..., Any]:
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
        return numba.njit(signature, cache=cache, **options)(module.main)

    try:
        if not path.exists():
            for announce in on_compile:
                announce()
            _write(path, source)
        elif stored := _stored(module.main, signature):
            vars(module)["stored"] = stored  # The machine code lives as long as this does.
            return stored.entry_point
        return build(cache=True)
    except (NumbaError, UnsupportedBytecodeError):
        shutil.rmtree(path.parent, ignore_errors=True)
        raise
    except Exception:
        # The folder cannot be written, or what it holds is damaged. The next process starts afresh.
        shutil.rmtree(path.parent, ignore_errors=True)
        return build(cache=False)


def _stored(function: Callable[..., Any], signature: str) -> Any:
    """What Numba has cached for a function, if anything.

    Its dispatcher would first import all that it can compile, and SciPy, which is a third of a short run.
    Cached code needs only the symbols of the runtime, and those that `hashing` adds when it is imported.
    """
    with global_compiler_lock:
        importlib.import_module("numba.cpython.hashing")
        rtsys.initialize(cpu_target.target_context)
        return FunctionCache(function)._load_overload(signature, cpu_target.target_context)


def _write(path: Path, source: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(source)
    with contextlib.suppress(PermissionError):  # On Windows, when another process has just written it.
        os.replace(file.name, path)


def _blame(error: Exception, methods: dict[str, Method]) -> Exception:
    """Numba's complaint, pointing at the user's line."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    named = [each for key, each in methods.items() if key in text or each.function.__code__.co_filename in text]
    places = re.findall(r'File "(.+?)", line (\d+)', text) + re.findall(r" at (.+?) \((\d+)\)", text)
    own = [place for place in places if not re.search(r"loop_\w+\.py$|[\\/]numba[\\/]", place[0])]
    if not own and not named:
        return error
    code = named[0].function.__code__ if named else None
    file, line = own[0] if own or not code else (code.co_filename, code.co_firstlineno)
    reason = next((x.strip() for x in text.splitlines() if x.strip() and "Failed in" not in x), text)
    return ModelError(
        f"{file}, line {line}: this cannot be compiled.\n    {linecache.getline(file, int(line)).strip()}\n"
        f"Numba says: {reason}\nRules and neuron types may use arithmetic, `math`, their own parameters "
        "and helper functions, and must return a number."
    )
