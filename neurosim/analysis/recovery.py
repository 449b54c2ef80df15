"""Can a design tell parameters, and models, apart? Simulate subjects, fit them, and see."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import streams
from ..conditioning.description import describe
from ..conditioning.experiment import Experiment
from ..conditioning.parameters import nested
from ..design.schedule import Kind, Schedule
from ..design.trials import Cue, Outcome, Trial
from ..errors import DesignError
from ..opening import open_experiment, reference
from ..result import Result, shipped_figures
from .data import Data, listed
from .estimates import Method
from .fitting import fit_data
from .predictors import TrialPredictor, model_part
from .space import used_by


def _as_data(kind: Kind) -> Trial:
    """A trial as a data file would hold it: with its context among the cues, and with one outcome."""
    trial = kind.trial
    context = tuple(Cue(*each) for each in ({} if trial.rest else kind.phase.context).items())
    stages = tuple(filter(None, (context + (trial.stages or ((),))[0], *trial.stages[1:])))
    return Trial(stages, tuple(Outcome(size=each.size) for each in trial.outcomes), trial.probe)


def _blank(experiment: Experiment) -> Data:
    """The trials of every subject of every group, without responses."""
    design = experiment.design
    phases = [phase for group in design.groups for phase in group.phases]
    own = any(
        phase.silenced or any("groups." in each.place for each in (*phase.parameters, *phase.timing))
        for phase in phases
    )
    if len(design.outcomes) > 1 or own:
        raise DesignError(
            "Recovery needs a design with one outcome, and no lesions, parameters or timing by group or phase."
        )
    trials: dict[Trial, int] = {}
    orders = []
    for group in design.groups:
        schedule = Schedule(group, design.subjects, design.seed, None)
        orders += list(
            np.array([trials.setdefault(_as_data(kind), len(trials)) for kind in schedule.kinds])[schedule.order]
        )
    names = pd.MultiIndex.from_product([[group.name for group in design.groups], range(1, design.subjects + 1)])
    subjects = np.repeat(np.arange(len(orders)), list(map(len, orders)))
    labels = names.to_frame(index=False, name=["group", "subject"])
    return Data.of(labels, subjects, list(trials), np.concatenate(orders), np.zeros(len(subjects)))


def recover(
    design: Any,
    *,
    model: Any = None,
    free: str | Sequence[str] | None = None,
    parameters: dict[str, Any] | None = None,
    priors: dict[str, str] | None = None,
    likelihood: str = "gaussian",
    noise: float = 0.1,
    subjects: int = 50,
    seed: int | None = None,
    starts: int = 5,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Simulate each model on a design with its `free` parameters drawn for each subject, and fit every model to that.

    True values are drawn evenly from the range in which a fit lays out its starts, which a prior narrows.
    Responses get Gaussian `noise`, or with a Bernoulli likelihood are drawn as 0 or 1.
    """
    asked = {key: value for key, value in locals().items() if key not in ("workers", "scheduler", "progress")}
    given = nested(parameters or {})
    name, experiment, _ = open_experiment(design, model, subjects, seed, model_part(given))
    if not isinstance(experiment, Experiment) or not 0 <= noise < np.inf:
        raise DesignError("Recovery needs a design, as opposed to a script, and noise of at least 0.")
    theories, names, file = experiment.theories, listed(free), experiment.design.file
    # What is free replaces what the file says of it, in a model's own table too.
    written = nested(deepcopy(file.parameters)) | {"timing": file.timing}
    for table in (written, *(written[each.name] for each in theories if each.name in written)):
        for key in names:
            table.pop(key, None)
    given = nested(given, used_by(written, *theories))
    method = Method(names, given, priors or {}, likelihood.lower(), starts)
    method.check(theories)
    blank, everyone = _blank(experiment), np.arange(subjects * len(experiment.design.groups))

    fits, recovered = [], []
    for number, theory in enumerate(theories):
        space, own = method.settle(theory, 1.0)
        rng = np.random.default_rng(streams.named(experiment.design.seed, theory.name))
        truth = rng.uniform(space.typical[0], space.typical[1], (len(everyone), len(space.names)))
        expected = TrialPredictor(theory, blank, space.names, own, anchor=False)(truth, everyone)
        responses = rng.random(expected.shape) < expected if method.bernoulli else rng.normal(expected, noise)
        data = replace(blank, responses=np.where(blank.present & (abs(expected) < 1e6), responses, np.nan))
        found = fit_data(data, theories, method, workers, scheduler, None)["fits"].assign(simulated=theory.name)
        fits.append(found)
        right = found[found["model"] == theory.name].reset_index(drop=True)
        for k, each in enumerate(space.names):
            estimates = {"true": truth[:, k], "recovered": right[each], "standard_error": right[f"{each}_se"]}
            recovered.append(blank.labels.assign(model=theory.name, parameter=each, **estimates))
        if progress:
            progress((number + 1) / len(theories))

    tables = {"fits": pd.concat(fits, ignore_index=True), "recovery": pd.concat(recovered, ignore_index=True)}
    tables["summary"] = (
        tables["recovery"]
        .groupby(["model", "parameter"], sort=False)[["true", "recovered"]]
        .apply(_accuracy)
        .reset_index()
    )
    result = Result(f"Recovery on {file.title or name}", figures=shipped_figures(["recovery"]))
    if len(theories) > 1:
        tables["confusion"] = confusion = _confusion(tables["fits"])
        result.figures |= shipped_figures(["confusion"])
        same = confusion[confusion["simulated"] == confusion["model"]]
        result.notes = [
            f"BIC picks {each.model} for {each.share:.0%} of its own subjects." for each in same.itertuples()
        ]
    result.tables = {**tables}
    repeat = {"command": "recover", "design": reference(design), "model": [each.reference for each in theories]}
    result.about = {"name": "recovery", "seed": experiment.design.seed, "experiment": asked | repeat}
    result.about["models"] = [describe(each) for each in theories]
    return result


def _accuracy(rows: pd.DataFrame) -> pd.Series:
    miss = rows["recovered"] - rows["true"]
    correlation = rows["true"].corr(rows["recovered"]) if rows["recovered"].nunique() > 1 else np.nan
    return pd.Series({"correlation": correlation, "bias": miss.mean(), "rms error": (miss**2).mean() ** 0.5})


def _confusion(fits: pd.DataFrame) -> pd.DataFrame:
    """For how many of each model's subjects each model has the lowest BIC. A tie is shared."""
    same = [fits["simulated"], fits["group"], fits["subject"]]
    best = fits["bic"] <= fits["bic"].groupby(same).transform("min") + 1e-4
    shares = fits.assign(share=best / best.groupby(same).transform("sum"))
    return shares.groupby(["simulated", "model"], sort=False)["share"].mean().reset_index()
