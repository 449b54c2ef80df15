"""What rules and neuron types share: parameters, state, and methods whose arguments are chosen by name."""

import inspect
import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol, TypeVar

import numpy as np

from .errors import ModelError, suggest
from .values import Setting


@dataclass(frozen=True)
class Parameter:
    """The declaration of a parameter. A default that is a string names another parameter to follow."""

    default: float | str | None
    low: float = -math.inf
    high: float = math.inf
    finite: bool = True
    positional: bool = True


def parameter(default: float | str | None = None, low: float = -math.inf, high: float = math.inf) -> Any:
    """Declare a parameter with a range: `rate: float = parameter(0.1, low=0)`."""
    return Parameter(default, low, high)


Update = TypeVar("Update", bound=Callable[..., float])
Per = Literal["neuron", "synapse", "source", "target", "pair"]


@dataclass(frozen=True)
class state:
    """Declare a variable, by decorating the method that gives its next value.

    A rule keeps it `per` synapse, source neuron, target neuron or pair of source neurons; a neuron type
    keeps it per neuron. It starts at `initial`, a number or a parameter's name (on the diagonal, for pairs).
    `Network.reset` restores it unless it is `lasting`. A variable that `update_all` or `activate_all`
    writes in place needs no method: `covariance = state("pair", initial="prior", lasting=True)`.
    """

    per: Per = "neuron"
    initial: float | str = 0.0
    lasting: bool = False
    method: Callable[..., float] | None = None
    averaged: bool = False

    def __call__(self, method: Callable[..., float]) -> Any:
        return replace(self, method=method)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None or self.method is None else self.method.__get__(instance, owner)


def average(method: Callable[..., float]) -> Any:
    """Declare a value that is worked out at each synapse, and averaged over the synapses of each source.

    States kept per source can ask for it by name. It is how they learn of weights, targets and signals.
    """
    return state("source", method=method, averaged=True)


def needs_pre(update: Update) -> Update:
    """Declare that this `update` returns the weight as it was wherever `pre` is zero.

    A `FewActive` projection then visits only the synapses of active sources.
    """
    vars(update)["needs_pre"] = True
    return update


def fade(value: float, dt: float, tau: float) -> float:
    """What is left of `value` after it has decayed for `dt`, with the time constant `tau`."""
    # Left alone it would end among the denormal numbers, which many processors are very slow with.
    left = math.exp(-dt / tau) * value
    return 0.0 if abs(value) < 1e-200 else left


class Listener(Protocol):
    def edited(self, owner: Any, name: str) -> None:
        """Take note that `owner.settings[name]` was replaced."""


def arguments(method: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a method's arguments, without `self`."""
    return method.__code__.co_varnames[1 : method.__code__.co_argcount]


class Strategy:
    """A small value made of parameters, with pure methods that the engine compiles."""

    parameters: ClassVar[dict[str, Parameter]] = {}
    states: ClassVar[dict[str, state]] = {}
    #: Each compiled method, by name.
    methods: ClassVar[dict[str, Callable[..., Any]]] = {}
    #: Every name that those methods ask for.
    reads: ClassVar[frozenset[str]] = frozenset()
    #: Whether it works on a whole population or projection at once.
    joint: ClassVar[bool] = False
    #: For each event that it responds to, the method that gives each variable's next value.
    steps: ClassVar[dict[str, dict[str, str]]] = {}

    # Set by NeuronType and Rule.
    _main: ClassVar[str]
    _offers: ClassVar[tuple[str, ...]]
    _optional: ClassVar[dict[str, tuple[str, ...]]] = {}
    _events: ClassVar[tuple[str, ...]] = ()
    _places: ClassVar[tuple[str, ...]]
    _rank: ClassVar[int]

    settings: dict[str, Setting]
    _following: set[str]
    _listeners: list[weakref.ref[Listener]]

    def __init_subclass__(cls) -> None:
        cls.parameters = dict(cls.parameters)
        kinds = inspect.get_annotations(cls)
        numeric = [name for name, value in vars(cls).items() if isinstance(value, int | float | Parameter)]
        for name in (each for each in [*kinds, *numeric] if "ClassVar" not in str(kinds.get(each))):
            value: Any = vars(cls).get(name)
            if isinstance(value, Parameter):
                cls.parameters[name] = value
            elif name in cls.parameters:
                cls.parameters[name] = replace(cls.parameters[name], default=value)
            elif not name.startswith("_") and not any(hasattr(base, name) for base in cls.__bases__):
                cls.parameters[name] = Parameter(value)
        cls.states = cls.states | {n: v for n, v in vars(cls).items() if isinstance(v, state)}
        cls.joint = hasattr(cls, cls._main + "_all")
        main = cls._main + "_all" * cls.joint
        cls.methods = {name: getattr(cls, name) for name in (main, *cls._optional) if hasattr(cls, name)}
        cls.methods |= {name: variable.method for name, variable in cls.states.items() if variable.method}
        cls.steps = {event: found for event in cls._events if (found := cls._responses(event))}
        cls.methods |= {name: getattr(cls, name) for step in cls.steps.values() for name in step.values()}
        cls.reads = frozenset(name for method in cls.methods.values() for name in arguments(method))
        cls._check_declarations()

    @classmethod
    def _responses(cls, event: str) -> dict[str, str]:
        """The method named after an event gives the weight, and one named x_event gives the state x."""
        found = {name.removesuffix(f"_{event}"): name for name in dir(cls) if name.endswith(f"_{event}")}
        return found | ({"weight": event} if hasattr(cls, event) else {})

    @classmethod
    def _check_declarations(cls) -> None:
        for name, method in cls.methods.items():
            offered = cls._optional.get(name, (*cls._offers, *getattr(cls, "ports", ()), *cls.states))
            for argument in arguments(method):
                if argument not in offered:
                    raise ModelError(
                        f'{cls.__name__}.{name} cannot be given "{argument}". {suggest(argument, offered)}'
                    )
        for name, variable in cls.states.items():
            if variable.per not in cls._places:
                raise ModelError(f"{cls.__name__}.{name} must be kept per {' or '.join(cls._places)}.")
            if isinstance(variable.initial, str) and variable.initial not in cls.parameters:
                raise ModelError(f'{cls.__name__}.{name} starts at "{variable.initial}", not a parameter.')
            if variable.method if cls.joint else variable.per == "pair":
                raise ModelError(f"{cls.__name__}.{name} must be written in place, by {cls._main}_all.")

    def __init__(self, *values: Any, **named: Any) -> None:
        kind = type(self).__name__
        if self._main + "_all" * self.joint not in self.methods and not self.steps:
            raise ModelError(f"{kind} needs a method named {self._main}.")
        order = [name for name, declared in self.parameters.items() if declared.positional]
        if len(values) > len(order) or named.keys() & order[: len(values)]:
            raise ModelError(f"{kind} takes one value each for: {', '.join(order) or 'nothing, by position'}.")
        given = dict(zip(order, values, strict=False)) | named
        vars(self).update(settings={}, _following=set(), _listeners=[])
        for name, declared in self.parameters.items():
            if isinstance(declared.default, str) and given.get(name) is None:
                given.pop(name, None)
                self._following.add(name)
            elif declared.default is not None:
                given.setdefault(name, declared.default)
            elif name not in given:
                raise ModelError(f"{kind} needs a value for {name}.")
        for name, value in given.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        what = f"{type(self).__name__}.{name}"
        if name not in self.parameters:
            raise ModelError(f"{what} is not a parameter. {suggest(name, self.parameters)}")
        declared = self.parameters[name]
        setting = Setting(value, self._rank, what)
        setting.check_range(declared.low, declared.high, what, declared.finite)
        if isinstance(value, list | tuple | np.ndarray):
            # An edit in place would never reach the engine, so it has to fail.
            value = np.array(value, dtype=np.float64)
            value.flags.writeable = False
        self._following.discard(name)
        for each in (name, *(other for other in self._following if self.parameters[other].default == name)):
            vars(self)[each] = value
            self.settings[each] = setting
            for reference in self._listeners:
                if listener := reference():
                    listener.edited(self, each)

    def attach(self, listener: Listener, subjects: int, shape: tuple[int, ...], where: str) -> None:
        """Check that the parameters fit their place in a network, and tell it of every later change."""
        self.check(subjects, shape, where)
        if (reference := weakref.ref(listener)) not in self._listeners:
            self._listeners[:] = [alive for alive in self._listeners if alive()] + [reference]

    @property
    def in_use(self) -> bool:
        """Whether some network holds it."""
        return any(reference() for reference in self._listeners)

    @property
    def needs_all(self) -> bool:
        """Whether it looks across the neurons or synapses of its part."""
        return self.joint or any(each.averaged for each in self.states.values())

    def check(self, subjects: int, shape: tuple[int, ...], where: str) -> None:
        """Refuse parameters that do not fit so many subjects and neurons."""
        for name, setting in self.settings.items():
            if setting.array.size > 1 or setting.timed:
                setting.check_shape(subjects, shape, f"{type(self).__name__}.{name} of {where}")

    def __getstate__(self) -> dict[str, Any]:
        # A copy belongs to no network.
        own = {"settings": dict(self.settings), "_following": set(self._following), "_listeners": []}
        return vars(self) | own

    def __repr__(self) -> str:
        shown = []
        for name, declared in self.parameters.items():
            array = self.settings[name].array
            if array.size > 1 or self.settings[name].listed:
                shown.append(f"{name}=...")
            elif declared.positional or array.item() != declared.default:
                shown.append(f"{name}={array.item():g}")
        return f"{type(self).__name__}({', '.join(shown)})"
