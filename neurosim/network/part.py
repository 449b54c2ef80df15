"""What populations and projections share."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import ModelError, suggest
from ..strategy import Strategy
from ..values import Setting, numbers

if TYPE_CHECKING:
    from .network import Network


class Part:
    """A named part of a network, with variables that change as it runs and settings that do not.

    Every array has a leading axis of subjects. The engine may move an array, so none is held elsewhere.
    """

    __slots__ = ("arrays", "name", "network", "settings")

    def __init__(self, network: "Network", name: str, settings: dict[str, Setting]) -> None:
        self.network = network
        self.name = name
        self.settings = settings
        self.arrays: dict[str, np.ndarray] = {}

    @property
    def strategy(self) -> Strategy | None:
        """Its neuron type or rule."""
        raise NotImplementedError

    def _spread(self, values: np.ndarray, per: str) -> np.ndarray:
        """A new variable kept `per` neuron or synapse, from starting values with a Setting's axes, less row."""
        raise NotImplementedError

    def variable(self, name: str) -> np.ndarray:
        """The engine's array of one variable."""
        if name not in self.arrays:
            raise ModelError(f'{self.name} has no variable "{name}". {suggest(name, self.arrays)}')
        return self.arrays[name]

    def state(self, name: str) -> np.ndarray:
        """A variable that the neuron type or rule declares, as a live array."""
        if not self.strategy or name not in self.strategy.states:
            known = self.strategy.states if self.strategy else ()
            raise ModelError(f'{self.name} has no state "{name}". {suggest(name, known)}')
        return self.network.shown(self.arrays[name])

    def restart(self, lasting: bool = False) -> None:
        """Give the declared states their starting values; the lasting ones too, if asked."""
        if not self.strategy:
            return
        for name, declared in self.strategy.states.items():
            if declared.lasting and not lasting:
                continue
            if isinstance(declared.initial, str):
                setting = self.strategy.settings[declared.initial]
                if setting.listed:
                    raise ModelError(f"{declared.initial} of {self.name} is a starting value. Give it as numbers.")
                start = setting.array[:, 0]
            else:
                start = np.asarray(declared.initial)
            values = self._spread(start, declared.per)
            if name in self.arrays:
                self.arrays[name][...] = values
            else:
                self.arrays[name] = values

    def _set(self, name: str, setting: Setting) -> None:
        self.settings = self.settings | {name: setting}
        self.network.edited(self, name)


def assign(array: np.ndarray, value: Any, what: str) -> None:
    """Write finite numbers into `array`, broadcasting as NumPy does."""
    values = numbers(value, what)
    most = np.finfo(array.dtype).max.item()
    if values.size and not -most <= values.min() <= values.max() <= most:
        raise ModelError(f"{what} must be finite{'' if array.itemsize == 8 else f' in {array.dtype}'}.")
    try:
        array[...] = values
    except ValueError:
        shape = array.shape[array.shape[0] == 1 :]
        raise ModelError(f"{what} has shape {shape}; values of shape {values.shape} do not fit.") from None
