"""Projections, and the single synapses in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import streams
from ..errors import ModelError
from ..rules.base import Rule
from ..values import BySubject, Setting, by_rows, filled, numbers, zeros
from .part import Part, assign
from .patterns import Wiring
from .population import Neuron, Population

_ON = {"learning": Setting(1, 2, "learning"), "alive": Setting(1, 2, "alive")}
_DRAWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Shared:
    """The weights of another projection, perhaps read backwards."""

    owner: "Projection"
    transposed: bool = False


@dataclass(frozen=True)
class Signal:
    """The edge that brings a third factor to a projection: from all its neurons, or from number `index`."""

    source: Population
    index: int | None
    delay: int


class Projection(Part):
    """The synapses from one population to another, over shared arrays. `projection[3, 7]` is a live `Synapse`.

    `arrays["weight"]` has shape (subjects, synapses), in the order of `wiring`.
    """

    __slots__ = ("_rule", "delay", "port", "post", "pre", "shared", "signal", "wiring")

    def __init__(
        self,
        name: str,
        pre: Population,
        post: Population,
        wiring: Wiring,
        weight: Any,
        delay: int,
        port: str,
        signal: Signal | None,
    ) -> None:
        super().__init__(pre.network, name, _ON)
        self.pre, self.post, self.wiring = pre, post, wiring
        self.delay, self.port, self.signal = delay, port, signal
        self._rule: Rule | None = None
        self.shared = weight if isinstance(weight, Shared) else None
        if not self.shared:
            self.arrays["weight"] = zeros(self.network.batch, wiring.count, dtype=self.network.dtype)
            # Memory that is left untouched is first written by the threads that use it, all at once.
            if not isinstance(weight, int | float) or weight:
                self.weight = weight

    def _own(self) -> "Projection":
        if self.shared:
            raise ModelError(f"{self.name} borrows its weights. Use those of {self.shared.owner.name}.")
        return self

    @property
    def T(self) -> Shared:
        """These weights read backwards, for `connect(post, pre, weight=projection.T)`."""
        return Shared(self._own(), transposed=True)

    @property
    def values(self) -> np.ndarray:
        """The weight of each synapse, target by target (or, with `FewActive`, source by source), as a live array."""
        return self.network.shown(self._own().arrays["weight"])

    @property
    def weight(self) -> Any:
        """The live weights, shaped (post, pre): an array if all-to-all, else a SciPy sparse array."""
        if self.shared:
            weight = self.shared.owner.weight
            return weight.swapaxes(-1, -2) if self.shared.transposed else weight
        values = self.values
        shape = values.shape[:-1] + self.wiring.shape
        if self.wiring.full:
            return self.wiring.matrix(values)
        from scipy import sparse

        targets, sources = self.wiring.pairs()
        if values.ndim == 1:
            return sparse.csr_array((values, sources, self.wiring.before(np.arange(shape[0] + 1))), shape)
        subjects = np.repeat(np.arange(len(values)), len(targets))
        places = (subjects, np.tile(targets, len(values)), np.tile(sources, len(values)))
        return sparse.coo_array((values.reshape(-1), places), shape)

    @weight.setter
    def weight(self, value: Any) -> None:
        what = f"The weight of {self.name}"
        array = self._own().arrays["weight"]
        if hasattr(value, "rvs"):
            self._draw(value, what)
        elif hasattr(value, "tocsr"):
            for row, matrix in enumerate([value] * len(array) if value.ndim == 2 else value):
                if matrix.shape != self.wiring.shape:
                    raise ModelError(f"{what} has shape {self.wiring.shape}, not {matrix.shape}.")
                assign(array[row], np.ravel(by_rows(matrix, what)[self.wiring.pairs()]) if array.size else 0, what)
        elif isinstance(value, int | float):
            assign(array, value, what)
        else:
            assign(array, self._each(value, what), what)
        if self.settings["alive"] is not _ON["alive"]:
            array *= self.wiring.pick(self.settings["alive"].array[:, 0])

    def _draw(self, distribution: Any, what: str) -> None:
        key = streams.named(self.name, "weight", self.network.time)
        for row, subject in zip(self.arrays["weight"], self.network.keys, strict=True):
            rng = np.random.default_rng([subject, key])
            for start in range(0, len(row), _DRAWS_AT_ONCE):
                piece = row[start : start + _DRAWS_AT_ONCE]
                assign(piece, distribution.rvs(size=len(piece), random_state=rng), what)

    def _each(self, value: Any, what: str) -> np.ndarray:
        """`value` for each subject and synapse. A flat array may list the synapses."""
        if isinstance(value, BySubject):
            values = numbers(value.values, what)
            values = np.expand_dims(values, tuple(range(1, 4 - values.ndim)))
        else:
            values = numbers(value, what)
            if values.shape == (self.wiring.count,):
                return values
            values = values.reshape((1,) * (3 - values.ndim) + values.shape)
        full = (self.network.batch, *self.wiring.shape)
        if values.ndim > 3 or any(n not in (1, size) for n, size in zip(values.shape, full, strict=True)):
            given = np.shape(value.values if isinstance(value, BySubject) else value)
            raise ModelError(f"{what} has shape (post, pre) = {self.wiring.shape}, not {given}.")
        return self.wiring.pick(values)

    @property
    def rule(self) -> Rule | None:
        """The plasticity rule. It can be replaced at any tick, and so can its parameters."""
        return self._rule

    @rule.setter
    def rule(self, rule: Rule | None) -> None:
        if rule is not None:
            self._own()._check(rule)
            rule.attach(self.network, self.network.batch, self.wiring.shape, self.name)
        same = type(rule) is type(self._rule)
        self._rule = rule
        if not same:
            self.arrays = {"weight": self.arrays["weight"]}
            self.restart(lasting=True)
        self.network.rewired()

    strategy = rule

    def _check(self, rule: Rule) -> None:
        if not isinstance(rule, Rule):
            raise ModelError(f"The rule of {self.name} must be a Rule, such as ns.Hebb(), not {rule!r}.")
        if rule.needs_signal and not self.signal:
            raise ModelError(f"{type(rule).__name__} needs a third factor. Connect {self.name} with signal=.")
        for end in (self.pre, self.post) if rule.needs_spikes else ():
            if not end.type.spiking and not end.type.played:
                raise ModelError(f"{type(rule).__name__} needs spikes at both ends, and {end.name} does not spike.")
        if self.wiring.layout == "columns" and (rule.needs_all or ("transmit" in rule.methods and not rule.steps)):
            raise ModelError(f"{type(rule).__name__} needs the silent sources too, so {self.name} cannot be FewActive.")
        if rule.needs_all and self.wiring.layout != "dense":
            raise ModelError(f"{type(rule).__name__} needs an all-to-all projection, and {self.name} is not.")

    def _spread(self, values: np.ndarray, per: str) -> np.ndarray:
        batch, (targets, sources) = self.network.batch, self.wiring.shape
        values = values.reshape((1,) * (3 - values.ndim) + values.shape)
        if per == "synapse":
            values, count = self.wiring.pick(values), self.wiring.count
        elif values.shape[2 if per == "target" else 1] > 1:
            raise ModelError(f"A state per {per} of {self.name} cannot start from values that vary otherwise.")
        else:
            values, count = (values[:, :, 0], targets) if per == "target" else (values[:, 0], sources)
        values = filled(values, batch, count, dtype=self.network.dtype)
        return values[:, :, None] * np.eye(count, dtype=values.dtype) if per == "pair" else values

    def shape_of(self, variable: str) -> tuple[int, ...]:
        """The shape in which one subject's variable is shown."""
        by_synapse = variable == "weight" or (self._rule and self._rule.states[variable].per == "synapse")
        dense = by_synapse and self.wiring.full
        return self.wiring.shape if dense else self.arrays[variable].shape[1:]

    def state(self, name: str) -> np.ndarray:
        values = super().state(name)
        if len(self.shape_of(name)) == 2 and self.wiring.layout == "columns":
            return self.wiring.matrix(values)
        return values.reshape(values.shape[: self.network.subjects is not None] + self.shape_of(name))

    @property
    def learning(self) -> Any:
        """Whether the rule acts. While it does not, weights and the rule's states stand still."""
        array = self.settings["learning"].array
        return bool(array.item()) if array.size == 1 else array.squeeze() != 0

    @learning.setter
    def learning(self, value: Any) -> None:
        what = f"The learning of {self.name}"
        setting = Setting(value, 2, what)
        setting.check_range(0, 1, what)
        setting.check_shape(self.network.batch, self.wiring.shape, what)
        self._set("learning", setting)

    def prune(self, where: Any = True) -> None:
        """Cut the synapses for which `where`, shaped like the weights, is true. They never grow back."""
        what = f"The mask of {self._own().name}"
        cut = Setting(where, 2, what)
        cut.check_shape(self.network.batch, self.wiring.shape, what)
        alive = self.settings["alive"].array[:, 0] * (cut.array[:, 0] == 0)
        self._set("alive", Setting(alive, 2, what))
        self.arrays["weight"] *= self.wiring.pick(alive)

    def __len__(self) -> int:
        return self.wiring.count

    def __getitem__(self, pair: tuple[int, int]) -> "Synapse":
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ModelError(f"Choose a synapse of {self.name} by [post, pre], not by {pair!r}.")
        post, pre = self.post[pair[0]], self.pre[pair[1]]
        place = self.wiring.find(post.index, pre.index)
        if place is None:
            raise KeyError(f"{self.name} has no synapse from {pre.name} to {post.name}.")
        return Synapse(self, pre, post, place)

    def __iter__(self) -> Iterator["Synapse"]:
        for place, (target, source) in enumerate(zip(*self.wiring.pairs(), strict=True)):
            yield Synapse(self, self.pre[source], self.post[target], place)

    def __repr__(self) -> str:
        return f"<Projection {self.name}: {len(self)} synapses, {self._rule or 'fixed'}>"


@dataclass(slots=True, unsafe_hash=True)
class Synapse:
    """A live view of one synapse. With subjects, its weight has one value for each."""

    projection: Projection
    pre: Neuron
    post: Neuron
    place: int

    @property
    def rule(self) -> Rule | None:
        return self.projection.rule

    @property
    def weight(self) -> Any:
        if self.projection.shared and self.projection.shared.transposed:
            return self.projection.shared.owner[self.pre.index, self.post.index].weight
        owner = self.projection.shared.owner if self.projection.shared else self.projection
        return owner.values[..., self.place].copy()[()]

    @weight.setter
    def weight(self, value: Any) -> None:
        column = self.projection._own().arrays["weight"][:, self.place]
        assign(column, value, f"The weight from {self.pre.name} to {self.post.name}")
        alive = self.projection.settings["alive"].array[:, 0]
        column *= alive[:, self.post.index % alive.shape[1], self.pre.index % alive.shape[2]]

    def prune(self) -> None:
        """Cut this synapse. It never grows back."""
        where = np.zeros(self.projection.wiring.shape, dtype=bool)
        where[self.post.index, self.pre.index] = True
        self.projection.prune(where)
