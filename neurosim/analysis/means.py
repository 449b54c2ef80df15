"""Fit a design to group means, by phase or by block."""

from typing import Any

import numpy as np
import pandas as pd

from ..conditioning import verdicts
from ..conditioning.experiment import Experiment
from ..conditioning.lookup import Theory
from ..design.expectations import Quantity
from ..design.places import located
from ..errors import DesignError
from ..opening import open_experiment
from .columns import Columns
from .estimates import Method, estimate
from .predictors import MeanPredictor, model_part

_WORDS = ("group", "phase", "type", "outcome")


def fit_means(
    data: Any, design: Any, theories: list[Theory], method: Method, response: str, sheet: str | None
) -> tuple[list[Theory], dict[str, Any]]:
    """Each row of `data` names trials as an expectation does, and perhaps a block of them, counted from 1."""
    _, experiment, _ = open_experiment(design, theories, parameters=model_part(method.given))
    if not isinstance(experiment, Experiment):
        raise DesignError("Group means are fitted to a design, and this is a script.")
    if method.anchor or method.bernoulli or method.holdout:
        raise DesignError("Group means are fitted free-running, with a Gaussian likelihood and nothing held out.")
    method.check(experiment.theories)
    table = Columns(data, ["type", response], ["group", "phase", "outcome", "block"], sheet)
    words = pd.DataFrame(
        {
            name: np.array(names, dtype=str)[codes]
            for name in _WORDS
            if name in table.frame
            for codes, names in [table.names(name)]
        }
    )
    blocks = table.numbers("block") if "block" in table.frame else np.ones(len(words))
    if (wrong := (blocks < 1) | (blocks % 1 != 0)).any():
        table.fail("block", wrong, "is not a block's number, counted from 1.")
    counts = pd.Series(blocks).groupby([words[name] for name in words]).transform("max").to_numpy()
    observed = table.numbers(response, missing=True)

    by_model, groups = experiment.simulations(), experiment.design.groups
    cells = []
    for row, named, block, count in zip(table.frame.index, words.itertuples(index=False), blocks, counts, strict=True):
        with located(f"{table.source}, row {row}"):
            selection = verdicts.select(Quantity("response", tuple(named)), experiment.design, ("response",))
            schedule = by_model[0][groups.index(selection.group)].schedule
            chosen = np.array([selection.matches(kind.phase, kind.trial) for kind in schedule.kinds])[schedule.order]
            total = np.maximum(chosen.sum(axis=1, keepdims=True), 1)
            chosen &= (np.cumsum(chosen, axis=1) - 1) * count // total == block - 1
            if not chosen.any():
                raise DesignError(f"there are too few such trials for {count:g} blocks.")
        cells.append((groups.index(selection.group), chosen, selection.outcome))

    fits, predictions = [], []
    for theory, simulations in zip(experiment.theories, by_model, strict=True):
        space, given = method.settle(theory, float(np.nanmax(abs(observed), initial=1e-9)))
        found, expected = estimate(MeanPredictor(simulations, cells, space.names, given), observed[None], space, method)
        fits.append(found.assign(model=theory.name))
        predictions.append(
            words.assign(block=blocks.astype(int), response=observed, expected=expected[0], model=theory.name)
        )
    return experiment.theories, {
        "fits": pd.concat(fits, ignore_index=True),
        "predictions": pd.concat(predictions, ignore_index=True),
    }
