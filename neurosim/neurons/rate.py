"""Rate neurons: y = f(Σ w x + bias)."""

import math

import numpy as np

from .base import NeuronType, parameter


def logistic(x: float) -> float:
    """1 / (1 + exp(−x))."""
    # Below e⁻⁷⁰⁰ the answer is zero in effect, and plain Python's exp would overflow.
    return 1.0 / (1.0 + math.exp(min(-x, 700.0)))


class Linear(NeuronType):
    """y = drive."""

    def activate(self, drive: float) -> float:
        return drive


class Rectified(NeuronType):
    """y = max(drive, 0)."""

    def activate(self, drive: float) -> float:
        return max(drive, 0.0)


class Sigmoid(NeuronType):
    """y = 1 / (1 + exp(−gain · drive))."""

    gain: float = 1.0

    def activate(self, drive: float) -> float:
        return logistic(self.gain * drive)


class Tanh(NeuronType):
    """y = tanh(drive)."""

    def activate(self, drive: float) -> float:
        # The C library's tanh cannot be vectorised, and would take a quarter of a sparse network's time.
        # This is Lambert's continued fraction for tanh(drive / 32), doubled five times: good to 1e-15.
        x = min(max(drive, -20.0), 20.0) / 32
        s = x * x
        p = x * (34459425 + s * (4729725 + s * (135135 + s * (990 + s))))
        q = 34459425 + s * (16216200 + s * (945945 + s * (13860 + s * 45)))
        for _ in range(5):
            p, q = 2 * p * q, p * p + q * q
        return min(max(p / q, -1.0), 1.0)


class Threshold(NeuronType):
    """y = 1 if the drive exceeds `threshold`, and `off` otherwise. For ±1 units, set off=-1."""

    threshold: float = 0.0
    off: float = 0.0

    def activate(self, drive: float) -> float:
        return 1.0 if drive > self.threshold else self.off


class Leaky(NeuronType):
    """y ← y + (drive − y) / tau, with the time constant `tau` in ticks."""

    tau: float = parameter(10.0, low=1)

    def activate(self, drive: float, activity: float) -> float:
        return activity + (drive - activity) / self.tau


class Softmax(NeuronType):
    """y = exp(drive) / Σ exp(drive), summed over the population."""

    def activate_all(self, drive: np.ndarray, activity: np.ndarray) -> None:
        most, total = -math.inf, 0.0
        for each in drive:
            most = max(most, each)
        # With no index that could be out of bounds, and no sum to keep in order, this loop runs in vectors.
        for i in range(min(len(drive), len(activity))):
            activity[i] = math.exp(drive[i] - most)
        for each in activity:
            total += each
        for i in range(len(activity)):
            activity[i] /= total
