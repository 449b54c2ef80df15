"""Which parameters a fit may move, and within what."""

import math
from typing import Any

import numpy as np

from ..conditioning.lookup import Theory
from ..conditioning.model import Model, Option
from ..design.scanner import distribution
from ..errors import DesignError, suggest
from .optimiser import Space

#: These belong to the fit, and to no model: the expected response is intercept + scale · response.
MEASUREMENT = {"scale": Option(1.0), "intercept": Option(0.0)}


def options(theory: Theory) -> dict[str, Option]:
    return MEASUREMENT | theory.model.options


def used_by(given: dict[str, Any], *theories: Theory) -> dict[str, Any]:
    """Those entries of a table of parameters that some of these models take."""
    known = {"timing", *(key for theory in theories for key in (*options(theory), theory.name))}
    return {key: value for key, value in given.items() if key in known}


def check_known(names: list[str], theories: list[Theory]) -> None:
    known = [name for theory in theories for name in options(theory)]
    for name in names:
        if name.partition(".")[0] not in known:
            models = " or ".join(theory.name for theory in theories)
            raise DesignError(f"{name}: there is no such parameter in {models}. {suggest(name, known)}")


def free_in(theory: Theory, free: list[str], given: dict[str, Any]) -> list[str]:
    """Those of the names that the model has. A model that has none of some rival's rates gets its own first rate."""
    own = options(theory)
    names = [name for name in free if name.partition(".")[0] in own]
    learns = any(
        name.partition(".")[0] not in (*MEASUREMENT, *(key.rstrip("_") for key in vars(Model))) for name in names
    )
    if not free or (len(names) < len(free) and not learns):
        names = [name for name in theory.model.rates if name in own and name not in given][:1] + names
    if not names:
        raise DesignError(f"Name a parameter of {theory.name} to set free. {suggest('', own)}")
    return names


def _typical(option: Option, size: float) -> tuple[float, float]:
    if option.high - option.low <= 10:
        return option.low, option.high
    usual = option.default or 0
    low, high = sorted((usual / 10, usual * 5)) if usual else (-size, size)
    return max(low, option.low), min(high, option.high)


def _prior(name: str, text: Any) -> tuple[str, float, float]:
    found = distribution(str(text))
    if not found or not (0 if found[0] == "normal" else found[1]) < found[2] < math.inf:
        raise DesignError(f'The prior of {name} must be "normal(mean, sd)" or "uniform(low, high)", not {text!r:.60}.')
    return found


def space_of(theory: Theory, names: list[str], priors: dict[str, Any], size: float = 1.0) -> Space:
    """`size` is that of the responses, which sets where to start looking for a scale or an intercept."""
    rows = []
    for name in names:
        option = options(theory)[name.partition(".")[0]]
        if not option.continuous:
            raise DesignError(f"{name} shapes the circuit, so it cannot be fitted. Set it, and compare the fits.")
        low, high, centre, precision = option.low, option.high, 0.0, 0.0
        typical = (0.0, 2 * size) if name == "scale" else _typical(option, size if name == "intercept" else 1.0)
        if name in priors:
            kind, a, b = _prior(name, priors[name])
            if kind == "uniform":
                typical = low, high = max(low, a), min(high, b)
            else:
                centre, precision, typical = a, b**-2, (max(low, a - 2 * b), min(high, a + 2 * b))
            if not typical[0] < typical[1]:
                raise DesignError(f"The prior of {name} lies outside its range, {option.low:g} to {option.high:g}.")
        rows.append((low, high, *typical, centre, precision))
    columns = np.array(rows).T
    return Space(names, columns[0], columns[1], columns[2:4], columns[4], columns[5])
