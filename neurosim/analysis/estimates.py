"""Fit one model, and put what was found in a table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..conditioning.lookup import Theory
from ..errors import DesignError
from .data import Data
from .optimiser import Predict, Problems, Space, log_likelihood, uncertainty
from .predictors import TrialPredictor, anchorable
from .space import check_known, free_in, space_of, used_by


@dataclass(frozen=True)
class Method:
    """How to fit. The fields are explained at `fit`."""

    free: list[str] = field(default_factory=list)
    given: dict[str, Any] = field(default_factory=dict)
    priors: dict[str, Any] = field(default_factory=dict)
    likelihood: str = "gaussian"
    starts: int = 5
    anchor: bool = False
    pooled: bool = False
    holdout: float = 0.0

    def __post_init__(self) -> None:
        if self.likelihood not in ("gaussian", "bernoulli"):
            raise DesignError(f'The likelihood is "gaussian" or "bernoulli", not "{self.likelihood}".')
        if not 0 <= self.holdout < 1 or not 1 <= self.starts <= 10_000:
            raise DesignError("The share held out must be from 0 to below 1, and the starts from 1 to 10,000.")
        if both := [name for name in self.free if name in self.given and not isinstance(self.given[name], dict)]:
            raise DesignError(f"{both[0]} is both set and free.")

    @property
    def bernoulli(self) -> bool:
        return self.likelihood == "bernoulli"

    def check(self, theories: list[Theory]) -> None:
        """Refuse names that none of these models would fit."""
        check_known([*self.free, *self.priors], theories)
        free = {name for theory in theories for name in self.settle(theory, 1.0)[0].names}
        if unused := [name for name in self.priors if name not in free]:
            raise DesignError(f"{unused[0]} has a prior, but is not free.")

    def settle(self, theory: Theory, size: float) -> tuple[Space, dict[str, Any]]:
        """The free parameters of one model, and the values that are set for it."""
        names = free_in(theory, self.free, self.given)
        given = used_by(self.given, theory)
        if both := [name for name in names if name in given.get(theory.name, ())]:
            raise DesignError(f"{both[0]} is both set and free.")
        if self.bernoulli and "response" not in given:
            # A prediction is no probability until it has been through such a function.
            given["response"] = "logistic"
            names += [name for name in ("slope", "midpoint") if name not in (*names, *given)]
        return space_of(theory, names, self.priors, size), given


def estimate(predict: Predict, observed: np.ndarray, space: Space, method: Method) -> tuple[pd.DataFrame, np.ndarray]:
    """A row of estimates for each row of `observed`, and the responses that they lead to."""
    points, settled = Problems(predict, observed, space, method.bernoulli).solve(method.starts)
    expected = predict(points.theta, np.arange(len(observed)))
    total, sd = log_likelihood(observed, expected, method.bernoulli)
    errors, lost = uncertainty(points.information, space.scale)
    count, size = (~np.isnan(observed)).sum(axis=1), len(space.names) + (not method.bernoulli)
    bound = (points.theta <= space.low) | (points.theta >= space.high)
    names, enough = np.array(space.names), count > size
    # Maximum likelihood takes the noise for smaller than it is, by the number of parameters.
    errors *= 1 if method.bernoulli else np.sqrt(count / np.maximum(count - len(names), 1))[:, None]

    flags = []
    for k in range(len(observed)):
        found = [f"{name} on a bound" for name in names[bound[k] & ~lost[k]]] + ["not converged"] * (not settled[k])
        found += [f"{' and '.join(names[lost[k]])} not identified"] * bool(lost[k].any())
        flags.append("too few responses" if not enough[k] else "diverges" if np.isinf(total[k]) else "; ".join(found))
    columns = dict(zip([*space.names, *(f"{name}_se" for name in names)], [*points.theta.T, *errors.T], strict=True))
    columns |= ({} if method.bernoulli else {"sd": sd}) | {"log_likelihood": total, "aic": 2 * size - 2 * total}
    columns["bic"] = size * np.log(np.maximum(count, 1)) - 2 * total
    failed = ~enough | np.isinf(total)
    expected[failed] = np.nan
    columns = {name: np.where(failed, np.nan, values) for name, values in columns.items()}
    return pd.DataFrame(columns | {"responses": count, "converged": settled & ~failed, "flags": flags}), expected


def fit_subjects(theory: Theory, data: Data, method: Method, size: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Fit each subject of `data`, or all as one. Returns the estimates and the expected response on each trial."""
    space, given = method.settle(theory, size)
    each = TrialPredictor(theory, data, space.names, given, method.anchor)
    observed = np.where(anchorable(data), data.responses, np.nan) if method.anchor else data.responses
    subjects = np.arange(len(observed))
    late = np.arange(observed.shape[1]) >= (1 - method.holdout) * data.present.sum(axis=1, keepdims=True)

    def together(theta: np.ndarray, problems: np.ndarray) -> np.ndarray:
        return each(np.repeat(theta, len(subjects), axis=0), np.tile(subjects, len(theta))).reshape(len(theta), -1)

    predict: Predict = together if method.pooled else each
    if method.pooled:
        observed, late = observed.reshape(1, -1), late.reshape(1, -1)
    table, expected = estimate(predict, observed, space, method)
    if method.holdout:
        early, forecast = estimate(predict, np.where(late, np.nan, observed), space, method)
        sd = None if method.bernoulli else early["sd"].to_numpy()
        held_out = log_likelihood(np.where(late, observed, np.nan), forecast, method.bernoulli, sd)[0]
        table["held_out"] = np.where(early["log_likelihood"].isna(), np.nan, held_out)
    expected = expected.reshape(data.order.shape)
    return table, np.where(anchorable(data), expected, np.nan) if method.anchor else expected
